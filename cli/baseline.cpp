#include "cli/baseline.h"

#include <memory>

#include "baselines/file.h"
#include "cli/commands.h"
#include "cli/reported.h"
#include "graph/errors.h"
#include "report/log.h"
#include "report/stored.h"
#include "runner/replay.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;
using Text = const std::string&;

struct BaselineSettings : TimingSettings {
  std::vector<fs::path> from;
  BackendSpec against;
};

using Action =
    std::function<std::string(const CaseSource&, const RunOptions&, const BaselineOptions&, Report&)>;

/// Replay lines start with `replay`, so that they time a case again where those of `run` would only judge it.
int time_files(const std::string& name, Strings replay, BaselineSettings& settings, const Action& action) {
  replay.insert_range(replay.begin(), Strings{program_name(), "baseline"});
  replay.append_range(settings.timing_words);
  CaseSource cases = settings.file_source();
  cases.make = [make = cases.make, run = shell_line({program_name(), "run"}), timed = shell_line(replay)](
                   uint64_t index, Case& subject) {
    make(index, subject);
    subject.replay.replace(0, run.size(), timed);
  };
  const BaselineOptions options = settings.gate_options();
  return run_reported("baseline " + name, settings, cases.count, [&](const RunOptions& run, Report& report) {
    return action(cases, run, options, report);
  });
}

int measure(BaselineSettings& settings) {
  return time_files("measure", {"measure"}, settings,
                    [](auto& cases, auto& run, auto& options, Report& report) {
                      measure_cases(cases, run, options, report);
                      return std::string();
                    });
}

int update_from_results(const BaselineSettings& settings) {
  std::vector<Result> results;
  for (const fs::path& folder : settings.from) {
    const std::vector<Result> logged = read_results(folder).logged;
    require(std::ranges::any_of(logged, [](const Result& result) { return result.speed != nullptr; }),
            "{} holds no timings: they come from `opsmith baseline` and `opsmith sweep`", folder.string());
    results.append_range(logged);
  }
  print(recorded_text(record_speeds(settings.baseline.file, results), settings.baseline.file));
  return 0;
}

int update(BaselineSettings& settings) {
  require(settings.paths.empty() != settings.from.empty(),
          "give either the paths of graphs or --from; see --help");
  if (!settings.from.empty()) return update_from_results(settings);
  return time_files("update", {"measure"}, settings,
                    [](auto& cases, auto& run, auto& options, Report& report) {
                      return recorded_text(update_baseline(cases, run, options, report), options.file);
                    });
}

int check(BaselineSettings& settings) {
  return time_files("check", {"check", "--baseline", settings.baseline.file}, settings,
                    [](auto& cases, auto& run, auto& options, Report& report) {
                      check_baseline(cases, run, options, report);
                      return std::string();
                    });
}

int compare(BaselineSettings& settings) {
  BackendSpec& against = settings.against;
  against.via = settings.run.backend->via;
  settings.plan = "against " + against.configuration() + ", ";
  return time_files("compare", {"compare", "--against", against.text()}, settings,
                    [&](auto& cases, auto& run, auto& options, Report& report) {
                      compare_backends(cases, run, against, options, report);
                      return std::string();
                    });
}

/// `own_options` come after the paths.
Command subcommand(Command command, int (*run)(BaselineSettings&),
                   const std::function<void(Command&, BaselineSettings&)>& own_options) {
  using enum Shared;
  const auto settings = std::make_shared<BaselineSettings>();
  command.run = [settings, run] { return run(*settings); };
  add_options(command, *settings, {paths});
  own_options(command, *settings);
  add_options(command, *settings, {Timed::rounds, Timed::uncalibrated});
  add_options(command, *settings,
              {dim, backend, via, profile, shard, split, durations, jobs, timeout, memory, input_sets, seed,
               known, out});
  return command;
}

void update_options(Command& command, BaselineSettings& settings) {
  command.options.back().times = Times::any;
  command.options.push_back(baseline_option(settings.baseline.file));
  command.options.push_back({"--from", "DIR", "Record the timings in these results, and run nothing",
                             [&](Text text) { settings.from.emplace_back(text); }, Times::any});
}

void check_options(Command& command, BaselineSettings& settings) {
  command.options.push_back(baseline_option(settings.baseline.file));
  add_options(command, settings, {Timed::tolerance, Timed::compile_tolerance});
}

void compare_options(Command& command, BaselineSettings& settings) {
  // Both backends meet the same machine at the same moments, so a smaller change can be told from noise.
  settings.baseline.criteria.limit = 1.02;
  command.options.push_back({"--against", "BACKEND", "The build that --backend may be no slower than",
                             [&](Text text) { settings.against = BackendSpec::parse(text); }, Times::once});
  add_options(command, settings, {Timed::tolerance, Timed::compile_tolerance});
}

}  // namespace

Command baseline_command() {
  std::vector<Command> commands = {
      subcommand({.name = "update",
                  .summary = "Time graphs, and record the times",
                  .examples = {"opsmith baseline update corpus --baseline baseline.json",
                               "opsmith baseline update --from results --baseline baseline.json"}},
                 update, update_options),
      subcommand({.name = "check",
                  .summary = "Time graphs, and fail if any has become slow",
                  .examples = {"opsmith baseline check corpus --baseline baseline.json",
                               "opsmith baseline check corpus --baseline baseline.json --shard 0/4"}},
                 check, check_options),
      subcommand({.name = "compare",
                  .summary = "Time graphs on two builds in turn, and fail if any is slower on the first",
                  .examples = {"opsmith baseline compare corpus --backend onnxruntime:lib=new.so "
                               "--against onnxruntime:lib=old.so"}},
                 compare, compare_options),
      subcommand({.name = "measure",
                  .summary = "Time graphs, and leave the times in the results",
                  .examples = {"opsmith baseline measure corpus --shard 0/4 --out shards/0"}},
                 measure, [](Command&, BaselineSettings&) {})};
  commands.append_range(baseline_file_commands());
  return {.name = "baseline",
          .summary = "Record the speed of graphs, and check it later",
          .examples = {commands[0].examples[0], commands[1].examples[0]},
          .subcommands = commands};
}

}  // namespace opsmith
