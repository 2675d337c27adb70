#pragma once

#include <limits>
#include <string_view>

#include "graph/dtype.h"
#include "numerics/profile.h"

namespace opsmith {

/// What may happen to a true result on its way into a float type, under one profile.
struct Rounding {
  /// For a result whose error, before it is rounded, is within the budget of `function`.
  Rounding(const Profile& profile, DType dtype, std::string_view function = {});

  /// Only then must the reference itself be right to the last place.
  bool is_double() const { return format.precision == std::numeric_limits<double>::digits; }

  FloatFormat format;
  double min_normal = 0;
  double whole_range = 0;  ///< 2^precision: how many multiples of a power of two are exact.
  /// Else the result may stay wider, and `relative` covers the rounding.
  bool rounds = false;
  /// Magnitudes below this may become zero.
  double flush_below = 0;
  double relative = 0;
  double relative_per_input = 0;
  double absolute = 0;
  double absolute_per_input = 0;
};

/// What may happen to a sum that is taken in an unknown order.
struct Accumulation {
  /// Partial sums in `accumulator`, and the result in `dtype`.
  Accumulation(const Profile& profile, DType dtype, DType accumulator);

  Rounding partial;
  Rounding result;
  double unit = 0;  ///< The relative error of one addition, the reference's own included.
};

/// The narrowest type in which a reduction or product of `dtype` may keep its partial sums.
DType accumulator_of(DType dtype, const Profile& profile);

}  // namespace opsmith
