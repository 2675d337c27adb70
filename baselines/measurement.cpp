#include "baselines/measurement.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>
#include <ranges>
#include <vector>

namespace opsmith {
namespace {

int trimmed_from_each_end(int rounds) { return rounds / 5; }

struct Middle {
  double mean = 0;
  double deviation = 0;  ///< Over the root of the number of values, it is the error of `mean`.
};

/// A trimmed mean with its winsorised deviation, as in Yuen's test.
Middle middle_of(const std::vector<Sample>& samples, const auto& value_of) {
  namespace statistics = boost::math::statistics;
  std::vector<double> values(std::from_range, samples | std::views::transform(value_of));
  std::ranges::sort(values);
  const int count = static_cast<int>(values.size());
  const int cut = trimmed_from_each_end(count);
  const std::vector<double> kept(values.begin() + cut, values.end() - cut);
  if (kept.size() == 1) return {kept[0]};
  for (double& value : values) value = std::clamp(value, kept.front(), kept.back());
  return {statistics::mean(kept),
          std::sqrt(statistics::sample_variance(values)) * count / (count - (2 * cut))};
}

/// A shared core slows each kernel by another amount, so no calibration can undo it.
std::vector<Sample> calmest(std::span<const Sample> samples) {
  constexpr size_t fewest = 4;
  std::vector<Sample> calm(std::from_range, samples);
  if (!calm.front().calibration) return calm;
  const auto crowding = [](const Sample& sample) { return crowding_of(*sample.calibration); };
  std::ranges::sort(calm, {}, crowding);
  const double most = crowding(calm[std::min(fewest / 2, calm.size() - 1)]) + alike_crowding;
  while (calm.size() > fewest && crowding(calm.back()) > most) calm.pop_back();
  return calm;
}

}  // namespace

Measurement summarise(std::span<const Sample> samples) {
  const std::vector<Sample> calm = calmest(samples);
  Measurement summary{.rounds = static_cast<int>(calm.size())};
  if (calm.front().calibration) {
    const auto typical = [&](double Calibration::* field) {
      return middle_of(calm, [&](const Sample& sample) { return *sample.calibration.*field; }).mean;
    };
    summary.calibration = {typical(&Calibration::clock), typical(&Calibration::core),
                           typical(&Calibration::memory), typical(&Calibration::memory_share)};
  }
  // Each round is brought to the typical pace of the machine.
  const auto estimate = [&](double Sample::* time, double share) -> Estimate {
    const Middle middle = middle_of(calm, [&](const Sample& sample) {
      const double drift =
          sample.calibration ? pace_of(*sample.calibration, share) - pace_of(*summary.calibration, share) : 0;
      return std::log(sample.*time) - drift;
    });
    return {std::exp(middle.mean), middle.deviation};
  };
  summary.run = estimate(&Sample::run, summary.calibration ? summary.calibration->memory_share : 0);
  summary.compile = estimate(&Sample::compile, 0);
  return summary;
}

int freedom_of(const Measurement& measurement) {
  return std::max(measurement.rounds - (2 * trimmed_from_each_end(measurement.rounds)) - 1, 1);
}

double pace_of(const Calibration& calibration, double memory_share) {
  const double core = std::log(calibration.core);
  return memory_share > 0 ? std::lerp(core, std::log(calibration.memory), memory_share) : core;
}

double crowding_of(const Calibration& calibration) { return std::log(calibration.core / calibration.clock); }

std::string time_text(double seconds) {
  if (seconds < 0.9995e-3) return fmt::format("{:.3g} us", seconds * 1e6);
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", seconds * 1e3);
  return fmt::format("{:.2f} s", seconds);
}

}  // namespace opsmith
