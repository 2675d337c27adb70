#include "numerics/rounding.h"

#include <limits>

namespace opsmith {
namespace {

constexpr double reference_epsilon = std::numeric_limits<double>::epsilon();

}  // namespace

Rounding::Rounding(const Profile& profile, DType dtype, std::string_view function)
    : format(info(dtype).format),
      min_normal(format.min_normal()),
      whole_range(2 / format.epsilon()),
      rounds(!profile.keeps_wide),
      flush_below(profile.flushes_subnormals ? min_normal : 0) {
  const Budget budget = profile.budget(function);
  const bool is_half = info(dtype).bits <= 16;
  const FloatFormat& working = is_half ? info(DType::float32).format : format;
  relative = (budget.ulp * working.epsilon()) +
             (((is_half ? budget.half_ulp : 0) + (rounds ? 0 : 0.5)) * format.epsilon());
  // The reference is off by up to 1 ULP of float64, or 3.5 for a narrower type, and widening it rounds once
  // more.
  if (relative > 0) relative += (is_double() ? 2 : 5) * reference_epsilon;
  relative_per_input = budget.ulp_per_input * working.epsilon();
  absolute = (budget.ulp_of_one * working.epsilon()) + (budget.smallest_normals * working.min_normal());
  absolute_per_input = budget.ulp_of_input * working.epsilon();
}

Accumulation::Accumulation(const Profile& profile, DType dtype, DType accumulator)
    : partial(profile, accumulator),
      result(profile, dtype),
      unit((partial.format.epsilon() / 2) + reference_epsilon) {}

DType accumulator_of(DType dtype, const Profile& profile) {
  return info(dtype).bits <= 16 && !profile.half_accumulators ? DType::float32 : dtype;
}

}  // namespace opsmith
