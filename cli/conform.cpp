#include <fmt/format.h>

#include <memory>

#include "cli/commands.h"
#include "cli/reported.h"
#include "cli/values.h"
#include "fuzz/cases.h"
#include "runner/replay.h"

namespace opsmith {
namespace {

struct ConformSettings : Settings {
  FuzzRequest request{.mean_elements = 4096};
  uint64_t cases = 8;
};

int conform(ConformSettings& settings) {
  FuzzRequest& request = settings.request;
  request.opset = settings.opset;
  request.mean_elements = settings.mean_elements.value_or(request.mean_elements);
  std::vector<Cell> cells = conformance_cells(request, settings.shard);
  settings.plan = fmt::format("{}; cases {}", shell_line(request_words(request)), settings.cases);
  return run_reported(
      "conform", settings, cells.size() * settings.cases, [&](const RunOptions& options, Report& report) {
        check_cells(cells, request, settings.seed.value_or(0), settings.cases, options, report);
        report.add_cells(std::move(cells));
        return std::string();
      });
}

}  // namespace

Command conform_command() {
  constexpr uint64_t most_cases = 1000;
  using Text = const std::string&;
  const auto settings = std::make_shared<ConformSettings>();
  Command command{
      .name = "conform",
      .summary = "Make the operator by type matrix of one backend",
      .examples = {"opsmith conform", "opsmith conform exp log tanh --dtype float16 --dtype float32"},
      .options = {{"ops", "OP", "The operators (default: all)",
                   [settings](Text text) { settings->request.operators.push_back(text); }, Times::any},
                  {"--dtype", "T", "The types (default: all that each operator takes)",
                   [settings](Text text) { settings->request.dtypes.push_back(parse_dtype(text)); },
                   Times::any},
                  {"--cases", "N", "For each cell (default: 8)",
                   [settings](Text text) { settings->cases = parse_count(text, 1, most_cases); }}},
      .run = [settings] { return conform(*settings); }};
  add_options(command, *settings, {Shared::no_reduce, Shared::opset, Shared::mean_elements});
  add_run_options(command, *settings);
  return command;
}

}  // namespace opsmith
