#include "baselines/gate.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <mutex>
#include <ranges>
#include <set>
#include <thread>

#include "baselines/file.h"
#include "baselines/key.h"
#include "baselines/sampler.h"
#include "baselines/screening.h"
#include "graph/errors.h"

namespace opsmith {
namespace {

using Clock = std::chrono::steady_clock;

/// A subject while it is timed.
struct Trial {
  Subject subject;
  std::vector<BaselineEntry> history;
  std::vector<Sample> samples;
  std::vector<Sample> rival_samples;  ///< In a comparison of two backends.
  Seconds spent{};
  bool is_over = false;
};

using Judge = std::function<Ruling(Trial&, const Criteria&)>;

std::string date_now() {
  return fmt::format("{:%FT%TZ}", std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
}

/// Times subjects in interleaved rounds, so that a disturbance spoils a round of many and not every round of
/// one. Each leaves for the sink when it is settled, and none does once the run is stopped.
class Rounds {
 public:
  Rounds(const CaseSource& cases, const RunOptions& run, const BaselineOptions& options, Sink& sink,
         std::optional<BackendSpec> rival = std::nullopt)
      : cases_(cases), run_(run), options_(options), sink_(sink), rival_spec_(std::move(rival)) {}

  void play(std::vector<Trial> trials, const Judge& judge) {
    // Rounds of few cases are drawn out, or they could all fall within one disturbance.
    constexpr std::chrono::milliseconds shortest_round{50};
    if (trials.empty()) return;
    Criteria criteria = options_.criteria;
    criteria.suite_size = trials.size() * options_.shard_count;
    criteria.is_interleaved = rival_spec_.has_value();
    own_.emplace(*run_.backend, options_.calibrates);
    if (rival_spec_) rival_.emplace(*rival_spec_, options_.calibrates);

    for (int round = 1; !trials.empty(); ++round) {
      const Clock::time_point start = Clock::now();
      options_.on_round(round, trials.size());
      own_->start_round();
      if (rival_) rival_->start_round();
      for (Trial& trial : trials) {
        const std::optional<Ruling> failure = take_turn(trial, round % 2 == 0);
        if (run_.stopped()) return;
        const Ruling ruling = failure ? *failure : judge(trial, criteria);
        if (failure) trial.samples.clear();
        if (failure || !goes_on(ruling, trial.samples.size(), trial.spent / (rival_ ? 2 : 1), criteria))
          conclude(trial, ruling);
      }
      std::erase_if(trials, [](const Trial& trial) { return trial.is_over; });
      if (!trials.empty()) std::this_thread::sleep_until(start + shortest_round);
    }
  }

  void conclude(Trial& trial, const Ruling& ruling) {
    std::shared_ptr<const Speed> speed;
    if (!trial.samples.empty()) {
      speed = std::make_shared<const Speed>(
          trial.subject.key, BaselineEntry{date_, trial.subject.version, summarise(trial.samples)},
          trial.history, ruling.change);
    }
    for (Result& result : trial.subject.results) {
      result.verdict = ruling.verdict;
      result.reason = ruling.reason;
      result.speed = speed;
      result.seconds += trial.spent.count();
      sink_.add(std::move(result));
    }
    trial.is_over = true;
  }

 private:
  /// Adds a sample from each backend, or says what went wrong.
  std::optional<Ruling> take_turn(Trial& trial, bool rival_goes_first) {
    const Clock::time_point start = Clock::now();
    // Made anew each time, since all the models together may not fit in memory.
    Case subject;
    cases_.make(trial.subject.index, subject);
    for (const bool is_rival : {rival_goes_first, !rival_goes_first}) {
      if (is_rival && !rival_) continue;
      try {
        (is_rival ? trial.rival_samples : trial.samples)
            .push_back((is_rival ? rival_ : own_)->sample(subject, run_));
      } catch (const BackendFailure& failure) {
        const std::string what = fmt::format("while it was timed: {}", failure.what());
        return is_rival ? Ruling{Verdict::unbaselined, fmt::format("{} failed {}", rival_spec_->text(), what)}
                        : Ruling{verdict_of(failure.kind), what};
      }
    }
    trial.spent += Clock::now() - start;
    return std::nullopt;
  }

  const CaseSource& cases_;
  const RunOptions& run_;
  const BaselineOptions& options_;
  Sink& sink_;
  std::optional<BackendSpec> rival_spec_;
  std::optional<Sampler> own_;
  std::optional<Sampler> rival_;
  std::string date_ = date_now();
};

std::vector<Trial> trials_of(std::vector<Subject> subjects, const Baselines& baselines = {}) {
  std::vector<Trial> trials;
  for (Subject& subject : subjects) {
    Trial& trial = trials.emplace_back(std::move(subject));
    if (const auto series = baselines.find(trial.subject.key); series != baselines.end())
      trial.history = series->second.history;
  }
  return trials;
}

Ruling as_a_baseline(const Trial& trial, const Criteria& criteria) {
  return appraise(trial.samples, criteria);
}

/// Keeps results, and passes them on if there is somewhere to.
class Keeper : public Sink {
 public:
  explicit Keeper(Sink* next = nullptr) : next_(next) {}

  void add(Result result) override {
    if (next_ != nullptr) next_->add(result);
    result.evidence.reset();
    const std::scoped_lock lock(mutex_);
    results.push_back(std::move(result));
  }

  std::vector<Result> results;

 private:
  Sink* next_;
  std::mutex mutex_;
};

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
    } else if (key.machine == subject.key.machine) {
      backends.insert(key.backend);
    } else {
      machines.insert(key.machine);
    }
  }
  if (!backends.empty())
    return fmt::format("its baseline is for {}, not {}", fmt::join(backends, " and "), subject.key.backend);
  if (!machines.empty()) {
    return fmt::format("its baseline is from another kind of machine, {}; this is {}",
                       fmt::join(machines, " and "), subject.key.machine);
  }
  return edited ? "the graph has changed since its baseline" : "the graph is new";
}

}  // namespace

void measure_cases(const CaseSource& cases, const RunOptions& run, const BaselineOptions& options,
                   Sink& sink) {
  Rounds(cases, run, options, sink).play(trials_of(screen(cases, run, sink)), as_a_baseline);
}

size_t update_baseline(const CaseSource& cases, const RunOptions& run, const BaselineOptions& options,
                       Sink& sink) {
  require_updatable(options.file);
  const Baselines baselines = read_baselines(options.file);
  Keeper timed(&sink);
  Rounds(cases, run, options, timed).play(trials_of(screen(cases, run, sink), baselines), as_a_baseline);
  return run.stopped() ? 0 : record_speeds(options.file, timed.results);
}

void check_baseline(const CaseSource& cases, const RunOptions& run, const BaselineOptions& options,
                    Sink& sink) {
  const Baselines baselines = read_baselines(options.file);
  const Judge judge = [&](const Trial& trial, const Criteria& criteria) {
    if (!trial.history.empty()) return compare(trial.samples, trial.history.back().measurement, criteria);
    // It is timed all the same, so that these results can become its baseline.
    Ruling ruling = appraise(trial.samples, criteria);
    ruling.verdict = Verdict::unbaselined;
    ruling.reason = why_unbaselined(trial.subject, baselines, options.file);
    return ruling;
  };
  Rounds(cases, run, options, sink).play(trials_of(screen(cases, run, sink), baselines), judge);
}

void compare_backends(const CaseSource& cases, const RunOptions& run, const BackendSpec& against,
                      const BaselineOptions& options, Sink& sink) {
  RunOptions rival_run = run;
  rival_run.backend = against;
  rival_run.triage = nullptr;
  Keeper rival_failures;
  const std::vector<Subject> rivals = screen(cases, rival_run, rival_failures);
  std::map<std::string, Result> failures;
  for (const Result& failure : rival_failures.results) failures.emplace(failure.name, failure);

  Rounds rounds(cases, run, options, sink, against);
  std::vector<Trial> trials = trials_of(screen(cases, run, sink));
  if (run.stopped()) return;
  for (Trial& trial : trials) {
    const auto failure = failures.find(trial.subject.results.front().name);
    if (failure == failures.end()) continue;
    rounds.conclude(trial, {Verdict::unbaselined,
                            fmt::format("on {} it is {}: {}", against.text(),
                                        to_string(failure->second.verdict), failure->second.reason)});
  }
  std::erase_if(trials, [](const Trial& trial) { return trial.is_over; });
  const std::string date = date_now();
  rounds.play(std::move(trials), [&](Trial& trial, const Criteria& criteria) {
    trial.history = {{date, rivals.at(0).version, summarise(trial.rival_samples), against.text()}};
    return compare(trial.samples, trial.history[0].measurement, criteria);
  });
}

}  // namespace opsmith
