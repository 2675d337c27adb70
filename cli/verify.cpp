#include <memory>

#include "cli/commands.h"
#include "cli/reported.h"
#include "graph/errors.h"

namespace opsmith {

Command verify_command() {
  const auto settings = std::make_shared<Settings>();
  settings->run.backend.reset();
  Command command{.name = "verify",
                  .summary = "Judge outputs that were computed elsewhere",
                  .examples = {"opsmith verify kernel.json --data dump", "opsmith verify onnx-tests/"},
                  .run = [settings] { return run_reported("verify", *settings, settings->file_source()); }};
  command.options = {
      {"--data", "DIR",
       "Holds inputs/<tensor>.npy and outputs/<tensor>.npy (default: an ONNX test folder's own)",
       [settings](const std::string& text) {
         require(std::filesystem::is_directory(text), "{} is not a folder", text);
         settings->reading.data = text;
       }}};
  using enum Shared;
  add_options(command, *settings,
              {paths, dim, profile, shard, split, durations, jobs, memory, known, out, resume});
  return command;
}

}  // namespace opsmith
