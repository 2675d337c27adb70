#include "baselines/decision.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace opsmith {
namespace {

constexpr double false_alarms_per_suite = 0.005;
/// A suspect gets this many times the rounds of other cases, and one that is quick to time up to `most`.
constexpr int suspect_repeats = 3;
constexpr int most_repeats = 20;
constexpr Seconds quick{1.5};
/// A case in which this ratio could go unseen has not been checked.
constexpr double blind = 2;

/// Deviations that last through a run, so that its rounds neither show them nor average them away.
namespace lasting {
constexpr double always = 0.004;
constexpr double in_memory = 0.035;
constexpr double in_compiling = 0.05;
// Kernels follow the calibration work only roughly: these are shares of how far it has moved.
constexpr double of_memory_drift = 0.1;
constexpr double of_crowding = 0.15;
/// Only one side was calibrated, so nothing is known of the drift.
constexpr double unknown_drift = 0.1;
constexpr double uncalibrated = 0.02;
}  // namespace lasting

/// How the machine has changed between two measurements, in logarithms.
struct Drift {
  double size = 0;
  double error = 0;
  bool is_crowded = false;
};

Drift drift_between(const Measurement& now, const Measurement& baseline, bool feels_memory) {
  if (!now.calibration || !baseline.calibration)
    return {.error =
                now.calibration || baseline.calibration ? lasting::unknown_drift : lasting::uncalibrated};
  const Calibration& after = *now.calibration;
  const Calibration& before = *baseline.calibration;
  const double share = feels_memory && after.memory > 0 ? before.memory_share : 0;
  const double size = pace_of(after, share) - pace_of(before, share);
  const double of_memory = std::abs(size - (pace_of(after, 0) - pace_of(before, 0)));
  const double crowding = crowding_of(after) - crowding_of(before);
  return {size,
          std::hypot(lasting::always, (lasting::in_memory * share) + (lasting::of_memory_drift * of_memory),
                     lasting::of_crowding * crowding),
          crowding > alike_crowding};
}

/// The logarithm of one time over the baseline's, and how well that is known.
class Shift {
 public:
  Shift(const Measurement& now, const Measurement& baseline, Estimate Measurement::* time,
        const Criteria& criteria)
      : drift(drift_between(now, baseline, time == &Measurement::run)),
        size(std::log((now.*time).seconds / (baseline.*time).seconds) - drift.size),
        now_(now),
        baseline_(baseline),
        time_(time),
        criteria_(criteria),
        lasting_(std::hypot(drift.error, time == &Measurement::run ? 0 : lasting::in_compiling) /
                 (criteria.is_interleaved ? 2 : 1)) {}

  /// The most that noise could explain, by Welch's test at Bonferroni's level.
  double margin() const { return margin_with(now_.rounds, 0); }
  bool passes(double limit) const { return size - margin() > std::log(limit); }
  /// The size that would pass the limit after any number of rounds.
  double reach(double limit) const { return std::log(limit) + margin_with(endless, 0); }
  bool is_clear_of(double limit) const {
    const double of_baseline = criteria_.is_interleaved ? variance(baseline_, baseline_.rounds) : 0;
    return size + (2 * std::sqrt(variance(now_, now_.rounds) + of_baseline)) < reach(limit);
  }
  /// The ratio that would pass the limit 19 times in 20, in the rounds that a suspect gets.
  double visible(double limit) const {
    constexpr double nineteen_in_twenty = 1.645;
    return limit * std::exp(margin_with(std::max(now_.rounds, suspect_repeats * criteria_.rounds),
                                        nineteen_in_twenty));
  }

  Drift drift;
  double size;

 private:
  static constexpr int endless = 1'000'000;

  double variance(const Measurement& side, int rounds) const {
    return std::pow((side.*time_).noise, 2) / rounds;
  }

  double margin_with(int rounds, double more_deviations) const {
    double total = lasting_ * lasting_;
    double unsureness = total * total / endless;
    const int baseline_rounds = criteria_.is_interleaved && rounds > now_.rounds ? rounds : baseline_.rounds;
    for (const auto& [side, count] : {std::pair{&now_, rounds}, {&baseline_, baseline_rounds}}) {
      total += variance(*side, count);
      unsureness += std::pow(variance(*side, count), 2) / freedom_of({.rounds = count});
    }
    const boost::math::students_t noise(total * total / unsureness);
    const double risk = false_alarms_per_suite / static_cast<double>(criteria_.suite_size);
    return (quantile(complement(noise, risk)) + more_deviations) * std::sqrt(total);
  }

  const Measurement& now_;
  const Measurement& baseline_;
  Estimate Measurement::* time_;
  const Criteria& criteria_;
  double lasting_;
};

/// The ruling on one of the two times, without its change.
Ruling rule_on(Estimate Measurement::* time, double limit, std::span<const Sample> samples,
               const Measurement& baseline, const Criteria& criteria) {
  const Measurement now = summarise(samples);
  const Shift shift(now, baseline, time, criteria);
  std::string figures = fmt::format("{} against {}: {}", time_text((now.*time).seconds),
                                    time_text((baseline.*time).seconds), percent_text(std::exp(shift.size)));
  if (std::abs(shift.drift.size) >= 0.005)
    figures += fmt::format(" after {} of drift", percent_text(std::exp(shift.drift.size)));

  const bool was_measured_again = std::ssize(samples) >= suspect_repeats * criteria.rounds;
  if (was_measured_again && shift.passes(limit)) {
    const Measurement later = summarise(samples.subspan(criteria.rounds));
    if (Shift(later, baseline, time, criteria).passes(limit)) {
      return {Verdict::slow, fmt::format("{}, over {} rounds; the limit is {}", figures, samples.size(),
                                         percent_text(limit))};
    }
  }
  const double visible = shift.visible(limit);
  figures += fmt::format("; {} would have shown", percent_text(visible));
  const bool is_clear = shift.is_clear_of(limit);
  if (shift.size > shift.reach(limit) || visible > blind * limit)
    return {.verdict = Verdict::inconclusive, .reason = "too noisy to tell: " + figures, .is_settled = false};
  // A calmer moment may come, and an improvement deserves the rounds that show it.
  const bool is_worth_waiting = shift.drift.is_crowded || shift.size < -shift.reach(limit);
  return {.reason = figures, .is_settled = is_clear && (was_measured_again || !is_worth_waiting)};
}

}  // namespace

Ruling compare(std::span<const Sample> samples, const Measurement& baseline, const Criteria& criteria) {
  const Measurement now = summarise(samples);
  const Shift run(now, baseline, &Measurement::run, criteria);
  Change change{.run = std::exp(run.size),
                .drift = std::exp(run.drift.size),
                .visible = run.visible(criteria.limit),
                .is_faster = -run.size - run.margin() > std::log(criteria.limit)};
  Ruling ruling = rule_on(&Measurement::run, criteria.limit, samples, baseline, criteria);
  if (change.is_faster) ruling.reason.insert(0, "faster: ");

  if (baseline.compile.seconds > 0) {
    change.compile = std::exp(Shift(now, baseline, &Measurement::compile, criteria).size);
    if (criteria.compile_limit && ruling.verdict != Verdict::slow) {
      const Ruling compiling =
          rule_on(&Measurement::compile, *criteria.compile_limit, samples, baseline, criteria);
      ruling.is_settled = compiling.verdict == Verdict::slow || (ruling.is_settled && compiling.is_settled);
      if (compiling.verdict != Verdict::pass)
        std::tie(ruling.verdict, ruling.reason) =
            std::pair(compiling.verdict, "compiling: " + compiling.reason);
    }
  }
  ruling.change = change;
  return ruling;
}

Ruling appraise(std::span<const Sample> samples, const Criteria& criteria) {
  const Measurement now = summarise(samples);
  const std::string figures =
      fmt::format("runs in {}, compiles in {}", time_text(now.run.seconds), time_text(now.compile.seconds));
  if (Shift(now, now, &Measurement::run, criteria).visible(1) > blind) {
    return {.verdict = Verdict::inconclusive,
            .reason = fmt::format("{}, but its rounds differ by {:.0f}%", figures, 100 * now.run.noise),
            .is_settled = false};
  }
  // Every later check inherits this error, which is small enough once the lasting ones are as large.
  const double error = now.run.noise / std::sqrt(now.rounds);
  return {.reason = figures,
          .is_settled = now.rounds >= suspect_repeats * criteria.rounds &&
                        error < drift_between(now, now, true).error / 2};
}

bool goes_on(const Ruling& ruling, size_t rounds, Seconds spent, const Criteria& criteria) {
  const auto repeats = static_cast<int>(rounds) / criteria.rounds;
  if (repeats == 0) return true;
  // Between two builds little but noise hides a change, so more rounds do decide a case that looks slower.
  const int patience = criteria.is_interleaved && ruling.verdict == Verdict::inconclusive ? 4 : 1;
  return !ruling.is_settled &&
         (repeats < suspect_repeats || (repeats < patience * most_repeats && spent < patience * quick));
}

double ratio_without_drift(const Measurement& now, const Measurement& baseline) {
  return std::exp(Shift(now, baseline, &Measurement::run, {}).size);
}

std::string percent_text(double ratio) {
  const double percent = 100 * (ratio - 1);
  return fmt::format("{:+.{}f}%", percent, std::abs(percent) < 9.95 ? 1 : 0);
}

}  // namespace opsmith
