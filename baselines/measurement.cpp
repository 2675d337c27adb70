#include "baselines/measurement.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

namespace opsmith {

double Measurement::fastest() const { return std::ranges::min(rounds, {}, &Sample::run).run; }

double Measurement::noise() const {
  std::vector<Sample> sorted = rounds;
  std::ranges::sort(sorted, {}, &Sample::run);
  return sorted[std::min<size_t>(2, sorted.size() - 1)].run / sorted.front().run;
}

std::vector<Measurement> measure(size_t count, int rounds, const Round& round, const Doubt& in_doubt) {
  constexpr int most_repeats = 5;
  std::vector<Measurement> measurements(count);
  auto open = std::views::iota(size_t{0}, count) | std::ranges::to<std::vector>();
  for (int done = 1; done <= rounds * most_repeats && !open.empty(); ++done) {
    const std::vector<std::optional<Sample>> samples = round(open);
    for (const auto& [index, sample] : std::views::zip(open, samples)) {
      if (sample) {
        measurements[index].rounds.push_back(*sample);
      } else {
        measurements[index] = {};
      }
    }
    std::erase_if(open, [&](size_t index) {
      return measurements[index].rounds.empty() || (done >= rounds && !in_doubt(index, measurements[index]));
    });
  }
  return measurements;
}

Ruling compare(const Measurement& now, const Measurement& baseline, double limit) {
  const double ratio = now.fastest() / baseline.fastest();
  const std::string figures = fmt::format("{} against {} in the baseline: {:.2f} times",
                                          time_text(now.fastest()), time_text(baseline.fastest()), ratio);
  // However noisy the other rounds were, the case has shown that it can be this fast.
  if (ratio <= limit) return {Verdict::pass, figures};
  const double noise = std::max(now.noise(), baseline.noise());
  if (ratio > limit * noise) {
    return {Verdict::slow,
            fmt::format("{}, over {} rounds; the limit is {:.2f}", figures, now.rounds.size(), limit)};
  }
  return {Verdict::inconclusive,
          fmt::format("too noisy to tell: {}, but the fastest rounds {} differ by {:.0f}%", figures,
                      noise == now.noise() ? "of this run" : "of the baseline", 100 * (noise - 1))};
}

std::string time_text(double seconds) {
  if (seconds < 0.9995e-3) return fmt::format("{:.3g} us", seconds * 1e6);
  if (seconds < 0.9995) return fmt::format("{:.3g} ms", seconds * 1e3);
  return fmt::format("{:.2f} s", seconds);
}

}  // namespace opsmith
