#include <memory>

#include "baselines/gate.h"
#include "cli/commands.h"
#include "cli/reported.h"
#include "cli/values.h"
#include "graph/errors.h"
#include "report/log.h"
#include "report/text.h"
#include "runner/replay.h"

namespace opsmith {
namespace {

struct BaselineSettings : Settings {
  BaselineOptions baseline{.on_round = [](int round, size_t cases) {
    log_info(fmt::format("timing round {}: {}", round, counted(static_cast<int64_t>(cases), "graph")));
  }};
};

int update(const BaselineSettings& settings) {
  const CaseSource cases = settings.file_source();
  return run_reported("baseline update", settings, cases.count, [&](const RunOptions& run, Report& report) {
    const auto recorded = static_cast<int64_t>(update_baseline(cases, run, settings.baseline, report));
    return fmt::format("Recorded {} in {} for {}.\n", counted(recorded, "graph"),
                       settings.baseline.file.string(), settings.baseline.machine);
  });
}

/// Cases whose replay lines time them again, where those of `run` would only judge them.
CaseSource replayed_by_check(CaseSource cases, const BaselineOptions& options) {
  Strings words = {program_name(), "baseline", "check", "--baseline", options.file.string()};
  const BaselineOptions usual;
  if (options.rounds != usual.rounds) words.append_range(Strings{"--rounds", std::to_string(options.rounds)});
  if (options.limit != usual.limit)
    words.append_range(Strings{"--tolerance", fmt::format("{:.0f}", 100 * (options.limit - 1))});
  cases.make = [make = cases.make, run = shell_line({program_name(), "run"}), check = shell_line(words)](
                   uint64_t index, Case& subject) {
    make(index, subject);
    subject.replay.replace(0, run.size(), check);
  };
  return cases;
}

int check(const BaselineSettings& settings) {
  const CaseSource cases = replayed_by_check(settings.file_source(), settings.baseline);
  return run_reported("baseline check", settings, cases.count, [&](const RunOptions& run, Report& report) {
    check_baseline(cases, run, settings.baseline, report);
    return std::string();
  });
}

Command subcommand(Command command, const std::shared_ptr<BaselineSettings>& settings,
                   int (*run)(const BaselineSettings&)) {
  using enum Shared;
  using Text = const std::string&;
  BaselineOptions& options = settings->baseline;
  command.run = [settings, run] { return run(*settings); };
  add_options(command, *settings, {paths});
  command.options.push_back({"--baseline", "FILE", "The baseline file",
                             [&](Text text) {
                               require(!text.empty(), "the file's name is empty");
                               options.file = text;
                             },
                             Times::once});
  command.options.push_back(
      {"--rounds", "N", fmt::format("Timing rounds; a case in doubt gets more (default: {})", options.rounds),
       [&](Text text) { options.rounds = static_cast<int>(parse_count(text, 3, 1000)); }});
  add_options(command, *settings,
              {dim, backend, profile, shard, jobs, timeout, memory, input_sets, seed, known, out});
  return command;
}

}  // namespace

Command baseline_command() {
  const auto settings = std::make_shared<BaselineSettings>();
  Command updating = subcommand({.name = "update",
                                 .summary = "Time graphs, and record the times",
                                 .examples = {"opsmith baseline update corpus --baseline baseline.json"}},
                                settings, update);
  Command checking =
      subcommand({.name = "check",
                  .summary = "Time graphs, and fail if any has become slow",
                  .examples = {"opsmith baseline check corpus --baseline baseline.json",
                               "opsmith baseline check corpus --baseline baseline.json --shard 0/4"}},
                 settings, check);
  checking.options.push_back({"--tolerance", "PERCENT",
                              fmt::format("How much more time a case may take (default: {:.0f})",
                                          100 * (settings->baseline.limit - 1)),
                              [settings](const std::string& text) {
                                const std::string_view number =
                                    std::string_view(text).substr(0, text.find_last_not_of('%') + 1);
                                settings->baseline.limit =
                                    1 + (static_cast<double>(parse_count(number, 1, 10000)) / 100);
                              }});
  return {.name = "baseline",
          .summary = "Record the speed of graphs, and check it later",
          .subcommands = {updating, checking}};
}

}  // namespace opsmith
