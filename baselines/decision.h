#pragma once

#include <optional>
#include <span>
#include <string>

#include "backends/backend.h"
#include "baselines/measurement.h"
#include "runner/result.h"

// When a case has been measured enough, and what its rounds then say.

namespace opsmith {

struct Criteria {
  int rounds = 5;                       ///< That every case gets.
  double limit = 1.05;                  ///< On the ratio of run times.
  std::optional<double> compile_limit;  ///< Unset, compile times are only reported.
  size_t suite_size = 1;                ///< The cases that share the risk of a false alarm.
  bool is_interleaved = false;          ///< The baseline is measured in the same rounds.
};

struct Ruling {
  Verdict verdict = Verdict::pass;  ///< Or `slow`, or `inconclusive`.
  std::string reason;
  std::optional<Change> change;
  bool is_settled = true;  ///< More rounds would not change it.
};

/// `slow` if the time passes the limit by more than the noise could explain, and does so again in later
/// rounds than those that raised the suspicion.
Ruling compare(std::span<const Sample> samples, const Measurement& baseline, const Criteria& criteria);

/// Whether the rounds would make a good baseline.
Ruling appraise(std::span<const Sample> samples, const Criteria& criteria);

/// Whether a case gets another round, after `rounds` that each backend `spent` this long on.
bool goes_on(const Ruling& ruling, size_t rounds, Seconds spent, const Criteria& criteria);

/// Of the run times.
double ratio_without_drift(const Measurement& now, const Measurement& baseline);

/// `+12%`, `-0.4%`.
std::string percent_text(double ratio);

}  // namespace opsmith
