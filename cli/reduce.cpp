#include <memory>

#include "cli/commands.h"
#include "cli/reported.h"
#include "cli/values.h"
#include "triage/reduction.h"

namespace opsmith {

Command reduce_command() {
  const auto settings = std::make_shared<Settings>();
  const auto patience = std::make_shared<Seconds>(std::chrono::minutes(10));
  settings->run.triage = [patience](Result& result, Backend& backend, const CheckOptions& options) {
    if (is_finding(result.verdict)) reduce(result, backend, options, {.patience = *patience});
  };
  Command command{.name = "reduce",
                  .summary = "Cut a failing graph down to the smallest that fails alike",
                  .examples = {"opsmith reduce model.onnx --out reduced"},
                  .options = {{"--time", "T", "The most to spend on each graph (default: 10m)",
                               [patience](const std::string& text) { *patience = parse_duration(text); }}},
                  .run = [settings] { return run_reported("reduce", *settings, settings->file_source()); }};
  using enum Shared;
  add_options(command, *settings,
              {paths, dim, backend, profile, jobs, timeout, memory, input_sets, seed, out});
  return command;
}

}  // namespace opsmith
