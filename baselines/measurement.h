#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runner/result.h"

namespace opsmith {

/// One case in one round, in seconds.
struct Sample {
  double run = 0;  ///< The fastest of the round's runs.
  double compile = 0;

  bool operator==(const Sample&) const = default;
};

/// One case over several rounds. Disturbances only ever add time, so the fastest round is the estimate.
struct Measurement {
  std::vector<Sample> rounds;

  double fastest() const;
  /// How far the fastest round is from being repeated: the third fastest over it. 1 is perfect.
  double noise() const;
};

/// Times each of these cases once, in turn. A case that fails gives nothing.
using Round = std::function<std::vector<std::optional<Sample>>(const std::vector<size_t>& cases)>;
using Doubt = std::function<bool(size_t index, const Measurement&)>;

/// Measures the cases below `count` in interleaved rounds, so that a disturbance spoils a round of many cases
/// and not every round of one. Cases still in doubt after `rounds` get up to four times as many again. One
/// that fails is dropped, and its measurement is empty.
std::vector<Measurement> measure(size_t count, int rounds, const Round& round, const Doubt& in_doubt);

struct Ruling {
  Verdict verdict = Verdict::pass;  ///< Or `slow`, or `inconclusive`.
  std::string reason;
};

/// `slow` if the ratio of the times passes `limit` by more than the noise of either could explain.
Ruling compare(const Measurement& now, const Measurement& baseline, double limit);

/// `3.21 us`, `45.6 ms`.
std::string time_text(double seconds);

}  // namespace opsmith
