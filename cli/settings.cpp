#include "cli/settings.h"

#include <fmt/std.h>

#include <utility>

#include "cli/values.h"
#include "graph/errors.h"
#include "ops/signature.h"
#include "report/folder.h"
#include "report/log.h"
#include "report/stored.h"
#include "splitter/environment.h"

namespace opsmith {
namespace {

Shard parse_shard(const std::string& text) {
  if (text != "auto" && !text.starts_with("auto/")) return Shard::parse(text);
  const std::optional<Shard> found = shard_from_environment(
      text == "auto" ? std::nullopt : std::optional(parse_count(text.substr(text.find('/') + 1), 1)));
  if (!found) log_info("this is no parallel job of a CI system or Slurm, so it takes every case");
  return found.value_or(Shard{});
}

Option declare(Shared option, Settings& settings) {
  constexpr int most_jobs = 4096;
  constexpr int most_input_sets = 1000;
  using Text = const std::string&;
  RunOptions& run = settings.run;
  switch (option) {
    case Shared::paths:
      return {"paths", "PATH", "Composite JSON, .onnx files and ONNX test folders, or folders that hold them",
              [&](Text text) { settings.paths.emplace_back(text); }, Times::at_least_once};
    case Shared::dim:
      return {"--dim", "NAME=N", "The value of a symbolic extent in ONNX models",
              [&](Text text) {
                const auto [name, extent] = parse_assignment(text);
                require(settings.reading.dims.emplace(name, parse_count(extent, 0, max_elements)).second,
                        "{} is given twice", name);
              },
              Times::any};
    case Shared::backend:
      return {"--backend", "NAME[:key=value,...]", "The compiler under test (default: onnxruntime)",
              [&](Text text) {
                Strings via = run.backend ? run.backend->via : Strings{};
                run.backend = BackendSpec::parse(text);
                run.backend->via = std::move(via);
              }};
    case Shared::via:
      return {"--via", "COMMAND", "Start the worker through this, such as 'ssh board'; several form a pool",
              [&](Text text) {
                require(text.find_first_not_of(' ') != std::string::npos, "the command is empty");
                if (!run.backend) run.backend.emplace();
                run.backend->via.push_back(text);
              },
              Times::any};
    case Shared::profile:
      return {"--profile", "NAME",
              "What a correct compiler may do: portable (default), strict, fast-math or a file",
              [&](Text text) {
                run.check.profile = load_profile(text);
                run.profile_source = text;
              }};
    case Shared::shard:
      return {"--shard", "I/N",
              "Take part I of N, counting from 0; auto or auto/N asks the CI system or Slurm",
              [&](Text text) { settings.shard = parse_shard(text); }};
    case Shared::split:
      return {"--split", "HOW",
              "balanced (default), or contiguous: equal runs of the sorted paths, as in AKG", [&](Text text) {
                require(text == "balanced" || text == "contiguous", "'{}' is neither balanced nor contiguous",
                        text);
                settings.splitting.is_contiguous = text == "contiguous";
              }};
    case Shared::durations:
      return {"--durations", "DIR", "Balance by the times in these results of an earlier run",
              [&](Text text) { settings.splitting.durations.read(text); }, Times::any};
    case Shared::jobs:
      return {"-j,--jobs", "N", "Cases at a time (default: one for each device, or else each usable core)",
              [&](Text text) { run.jobs = static_cast<int>(parse_count(text, 1, most_jobs)); }};
    case Shared::timeout:
      return {"--timeout", "T",
              "For each compilation and each run (default: 60s, 2s for a generated case on onnxruntime, and "
              "more for a large case)",
              [&](Text text) { run.timeout = parse_duration(text); }};
    case Shared::memory:
      return {"--memory", "SIZE", "For all jobs together, such as 8G (default: what is available)",
              [&](Text text) { run.memory_bytes = parse_bytes(text); }};
    case Shared::input_sets:
      return {
          "--input-sets", "N",
          fmt::format("Input sets for each case; 1 is the ordinary set alone (default: {})",
                      run.check.input_sets),
          [&](Text text) { run.check.input_sets = static_cast<int>(parse_count(text, 1, most_input_sets)); }};
    case Shared::compile_only:
      return {"--compile-only", "", "Build each case, and run nothing",
              [&](Text) { run.check.compile_only = true; }};
    case Shared::seed:
      return {"--seed", "S",
              "The seed of all that is drawn (default: 0, but a fresh one for an unsharded fuzz)",
              [&](Text text) { settings.seed = parse_count(text); }};
    case Shared::opset:
      return {"--opset", "N", "The ONNX operator set", [&](Text text) {
                settings.opset = static_cast<int>(parse_count(text, oldest_opset, newest_opset()));
              }};
    case Shared::mean_elements:
      return {"--mean-elements", "N", "The mean size of a drawn case, inputs plus outputs", [&](Text text) {
                settings.mean_elements = static_cast<int64_t>(parse_count(text, 1, max_elements));
              }};
    case Shared::known:
      return {"--known", "FILE", "Failures that are accepted, as `opsmith accept` writes them",
              [&](Text text) { settings.known = read_known_issues(text); }};
    case Shared::out:
      return {"--out", "DIR", "The results folder (default: a new one under opsmith-out/)", [&](Text text) {
                require(!text.empty(), "the folder's name is empty");
                settings.out = text;
              }};
    case Shared::no_reduce:
      return {"--no-reduce", "", "Report failures as they come, which saves minutes on a slow compiler",
              [&](Text) { run.triage = [](auto&&...) {}; }};
    case Shared::resume:
      return {"--resume", "", "Go on with the run in --out from where it was stopped or killed",
              [&](Text) { settings.resumes = true; }};
  }
  std::unreachable();
}

}  // namespace

std::optional<Checkpoint> Settings::checkpoint() const {
  if (!resumes) return std::nullopt;
  require(out.has_value(), "--resume needs the --out of the run that is to go on");
  return read_checkpoint(*out);
}

std::vector<std::filesystem::path> Settings::files() {
  const std::vector<std::filesystem::path> all = find_models(paths);
  require(!all.empty(), "found no composite JSON, .onnx file or ONNX test folder in {}",
          fmt::join(paths, ", "));
  if (out) ResultsFolder::require_kept(*out, all);
  require(!splitting.is_contiguous || splitting.durations.empty(), "--split contiguous takes no --durations");
  Part part = part_of(shard, all, splitting, reading, run.job_count());
  plan += part.plan;
  for (const auto& [name, extent] : reading.dims) plan += fmt::format(" {}={}", name, extent);
  return std::move(part.files);
}

CaseSource Settings::file_source() {
  FileOptions seeded = reading;
  seeded.seed = seed.value_or(0);
  return file_cases(files(), seeded, run);
}

void add_options(Command& command, Settings& settings, std::initializer_list<Shared> options) {
  for (const Shared option : options) command.options.push_back(declare(option, settings));
}

void add_run_options(Command& command, Settings& settings) {
  using enum Shared;
  add_options(
      command, settings,
      {backend, via, profile, shard, jobs, timeout, memory, input_sets, compile_only, seed, known, out});
}

}  // namespace opsmith
