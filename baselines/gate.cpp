#include "baselines/gate.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <mutex>
#include <ranges>
#include <set>

#include "baselines/file.h"
#include "graph/errors.h"

namespace opsmith {
namespace {

/// A graph that the backend got right. Cases with the same graph are timed once.
struct Subject {
  BaselineKey key;
  uint64_t index = 0;  ///< Of one such case in the source.
  std::vector<Result> results;
  Measurement measurement;  ///< Empty if it failed while it was timed.
};

/// Judges cases, passes on the results that are not correct, and holds the others back.
class Screening : public Sink {
 public:
  Screening(const CaseSource& cases, const RunOptions& run, const std::string& machine, Sink& sink)
      : sink_(sink) {
    const auto make = [&](uint64_t index, Case& subject) {
      cases.make(index, subject);
      BaselineKey key{machine, run.backend->configuration(), graph_digest(subject.model.graph)};
      const std::scoped_lock lock(mutex_);
      made_[subject.name] = {.key = std::move(key), .index = index};
    };
    run_cases({.count = cases.count, .make = make}, run, *this);
  }

  void started(const BackendInfo& backend) override {
    sink_.started(backend);
    const std::scoped_lock lock(mutex_);
    version_ = backend.version;
  }

  void add(Result result) override {
    if (result.verdict != Verdict::pass) return sink_.add(std::move(result));
    const std::scoped_lock lock(mutex_);
    made_.at(result.name).results.push_back(std::move(result));
  }

  const std::string& version() const { return version_; }

  std::vector<Subject> subjects() const {
    std::vector<Subject> distinct;
    std::map<BaselineKey, size_t> places;
    for (const Subject& made : made_ | std::views::values) {
      if (made.results.empty()) continue;
      if (const auto [place, is_new] = places.emplace(made.key, distinct.size()); is_new) {
        distinct.push_back(made);
      } else {
        distinct[place->second].results.append_range(made.results);
      }
    }
    return distinct;
  }

 private:
  Sink& sink_;
  std::mutex mutex_;
  std::map<std::string, Subject> made_;  ///< By the case's name.
  std::string version_;
};

void conclude(Subject& subject, const Ruling& outcome, Sink& sink, const Measurement* baseline = nullptr) {
  for (Result& result : std::exchange(subject.results, {})) {
    result.verdict = outcome.verdict;
    result.reason = outcome.reason;
    if (!subject.measurement.rounds.empty()) result.timed_seconds = subject.measurement.fastest();
    if (baseline != nullptr) result.baseline_seconds = baseline->fastest();
    sink.add(std::move(result));
  }
}

Sample time_once(const CaseSource& cases, uint64_t index, const RunOptions& run, Backend& backend,
                 Seconds budget) {
  // Made anew each time, since all the models together may not fit in memory.
  Case subject;
  cases.make(index, subject);
  const Timing compiling = backend.compile(subject.model, limits_for(subject.model.graph, run));
  load_ordinary_inputs(subject, backend);
  constexpr Seconds clock_tick{1e-9};
  return {.run = std::max(backend.time(budget), clock_tick).count(), .compile = compiling.wall.count()};
}

/// Fills in the measurements. Subjects that fail meanwhile are concluded and removed, and all are if the run
/// is stopped.
void time_subjects(std::vector<Subject>& subjects, const CaseSource& cases, const RunOptions& run,
                   const BaselineOptions& options, Sink& sink, const Doubt& in_doubt) {
  // A round of few cases is drawn out, or all the rounds could fall within one disturbance.
  constexpr Seconds least_per_case{0.01};
  constexpr Seconds least_per_round{0.15};

  int number = 0;
  const Round round = [&](const std::vector<size_t>& open) {
    std::vector<std::optional<Sample>> samples(open.size());
    if (run.stopped()) return samples;
    options.on_round(++number, open.size());
    const Seconds budget = std::max(least_per_case, least_per_round / static_cast<double>(open.size()));
    // A new worker has new pages at new addresses, whose luck would otherwise last through every round.
    Backend backend(*run.backend);
    for (size_t i = 0; i < open.size() && !run.stopped(); ++i) {
      Subject& subject = subjects[open[i]];
      try {
        samples[i] = time_once(cases, subject.index, run, backend, budget);
      } catch (const BackendFailure& failure) {
        conclude(subject, {verdict_of(failure.kind), fmt::format("while it was timed: {}", failure.what())},
                 sink);
      }
    }
    return samples;
  };
  for (auto&& [subject, measurement] :
       std::views::zip(subjects, measure(subjects.size(), options.rounds, round, in_doubt))) {
    subject.measurement = std::move(measurement);
  }
  std::erase_if(subjects,
                [&](const Subject& subject) { return subject.measurement.rounds.empty() || run.stopped(); });
}

std::string why_unbaselined(const Subject& subject, const Baselines& baselines,
                            const std::filesystem::path& file) {
  if (baselines.empty())
    return fmt::format("{} {}", file.string(), exists(file) ? "holds no baselines" : "does not exist");
  std::set<std::string_view> machines;
  std::set<std::string_view> backends;
  bool edited = false;
  for (const auto& [key, series] : baselines) {
    if (key.graph != subject.key.graph) {
      edited = edited || series.name == subject.results.front().name;
    } else if (key.backend == subject.key.backend) {
      machines.insert(key.machine);
    } else {
      backends.insert(key.backend);
    }
  }
  if (!machines.empty()) {
    return fmt::format("its baseline is from another kind of machine, {}; this is {}",
                       fmt::join(machines, " and "), subject.key.machine);
  }
  if (!backends.empty())
    return fmt::format("its baseline is for {}, not {}", fmt::join(backends, " and "), subject.key.backend);
  return edited ? "the graph has changed since its baseline" : "the graph is new";
}

}  // namespace

size_t update_baseline(const CaseSource& cases, const RunOptions& run, const BaselineOptions& options,
                       Sink& sink) {
  constexpr double settled_noise = 1.1;
  require_updatable(options.file);
  const Screening screening(cases, run, options.machine, sink);
  std::vector<Subject> subjects = screening.subjects();
  time_subjects(subjects, cases, run, options, sink,
                [](size_t, const Measurement& so_far) { return so_far.noise() > settled_noise; });

  const std::string date =
      fmt::format("{:%FT%TZ}", std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
  Baselines updates;
  for (const Subject& subject : subjects) {
    updates[subject.key] = {subject.results.front().name, {{date, screening.version(), subject.measurement}}};
  }
  if (!updates.empty()) append_baselines(options.file, updates);

  for (Subject& subject : subjects) {
    const double noise = subject.measurement.noise();
    Ruling outcome{.reason = "recorded " + time_text(subject.measurement.fastest())};
    if (noise > options.limit) {
      outcome = {Verdict::inconclusive, fmt::format("{}, but its fastest rounds differ by {:.0f}%",
                                                    outcome.reason, 100 * (noise - 1))};
    }
    conclude(subject, outcome, sink);
  }
  return updates.size();
}

void check_baseline(const CaseSource& cases, const RunOptions& run, const BaselineOptions& options,
                    Sink& sink) {
  const Baselines baselines = read_baselines(options.file);
  std::vector<Subject> subjects;
  for (Subject& subject : Screening(cases, run, options.machine, sink).subjects()) {
    if (baselines.contains(subject.key)) {
      subjects.push_back(std::move(subject));
    } else {
      conclude(subject, {Verdict::unbaselined, why_unbaselined(subject, baselines, options.file)}, sink);
    }
  }

  const auto baseline_of = [&](const Subject& subject) -> const Measurement& {
    return baselines.at(subject.key).history.back().measurement;
  };
  time_subjects(subjects, cases, run, options, sink, [&](size_t index, const Measurement& so_far) {
    return compare(so_far, baseline_of(subjects[index]), options.limit).verdict != Verdict::pass;
  });
  for (Subject& subject : subjects) {
    conclude(subject, compare(subject.measurement, baseline_of(subject), options.limit), sink,
             &baseline_of(subject));
  }
}

}  // namespace opsmith
