#include <memory>

#include "cli/commands.h"
#include "cli/reported.h"

namespace opsmith {

Command run_command() {
  const auto settings = std::make_shared<Settings>();
  Command command{.name = "run",
                  .summary = "Check graphs from files",
                  .examples = {"opsmith run corpus", "opsmith run corpus --shard 0/4 --out results-0",
                               "opsmith run model.onnx --dim batch=2 --backend onnxruntime:opt=none"},
                  .run = [settings] { return run_reported("run", *settings, settings->file_source()); }};
  add_options(
      command, *settings,
      {Shared::paths, Shared::dim, Shared::split, Shared::durations, Shared::no_reduce, Shared::resume});
  add_run_options(command, *settings);
  return command;
}

}  // namespace opsmith
