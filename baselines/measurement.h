#pragma once

#include <optional>
#include <span>
#include <string>

#include "runner/speed.h"

namespace opsmith {

/// One case in one round, in seconds.
struct Sample {
  double run = 0;  ///< The fastest of the round's runs.
  double compile = 0;
  std::optional<Calibration> calibration;
};

/// Goes by the middle three fifths of the rounds, since a round can be lucky as well as disturbed.
Measurement summarise(std::span<const Sample> samples);

/// The degrees of freedom of the noise in such a summary.
int freedom_of(const Measurement& measurement);

/// The logarithm of the calibration work's time, mixed as a case with this share feels it.
double pace_of(const Calibration& calibration, double memory_share);

/// The same of how much the core was shared with another thread.
double crowding_of(const Calibration& calibration);
/// Rounds whose crowding differs by more are not alike.
constexpr double alike_crowding = 0.1;

/// `3.21 us`, `45.6 ms`.
std::string time_text(double seconds);

}  // namespace opsmith
