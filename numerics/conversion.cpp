#include "numerics/conversion.h"

#include <algorithm>

#include "graph/minifloat.h"
#include "numerics/elementwise.h"
#include "numerics/integers.h"
#include "numerics/movement.h"

namespace opsmith {
namespace {

bool holds_all_of(const FloatFormat& wide, const FloatFormat& narrow) {
  return wide.precision >= narrow.precision && wide.max >= narrow.max &&
         wide.min_subnormal() <= narrow.min_subnormal();
}

/// As float64, rounded outward.
Lazy integers_to_reals(const Lazy& x) {
  return map_each(DType::float64, {x}, [](TileOperands in, int64_t i) {
    const auto [low, high] = in[0]->integer(i);
    constexpr Int128 exact_limit = Int128{1} << 53U;
    if (low >= -exact_limit && high <= exact_limit) {
      return Interval{static_cast<double>(static_cast<int64_t>(low)),
                      static_cast<double>(static_cast<int64_t>(high))};
    }
    Interval real{static_cast<double>(low), static_cast<double>(high)};
    if (static_cast<Int128>(real.low) > low) real.low = std::nextafter(real.low, -infinity);
    if (static_cast<Int128>(real.high) < high) real.high = std::nextafter(real.high, infinity);
    return real;
  });
}

Lazy reals_to_integers(const Lazy& x, DType to) {
  // The specification does not say how a fraction goes. Wider types truncate everywhere; 4-bit ones, which
  // are made for quantising, are also seen to round.
  const bool may_round = info(to).bits == 4;
  return map_each(to, {x}, [may_round, limits = IntegerRange::anything(to)](TileOperands in, int64_t i) {
    Interval real = in[0]->real(i);
    if (real.may_be_nan || real.low <= -0x1p64 || real.high >= 0x1p64) return limits;
    if (may_round) real = hull(real, {std::round(real.low), std::round(real.high)});
    const auto truncated = [](double value) {
      return std::abs(value) < 0x1p63 ? Int128{static_cast<int64_t>(value)} : static_cast<Int128>(value);
    };
    const IntegerRange range{truncated(real.low), truncated(real.high)};
    return limits.contains(range) ? range : limits;
  });
}

/// To 8 bits or fewer, which is quantisation: it always happens, whatever the profile.
Lazy quantised(const Lazy& x, DType to, bool saturate) {
  return map_each(to, {x}, [saturate, &format = info(to).format](TileOperands in, int64_t i) {
    const auto nearest = [&](double value) {
      const double rounded = round_to_precision(value, format);
      if (!(std::abs(rounded) > format.max)) return Interval::point(rounded);
      const Interval largest = Interval::point(std::copysign(format.max, value));
      const Interval nan = Interval::point(not_a_number);
      // Opsets disagree on whether a saturated infinity is NaN in the types without negative zero.
      const bool disputed = std::isinf(value) && format.specials == Specials::nan_at_negative_zero;
      if (saturate || format.specials == Specials::none) return disputed ? hull(largest, nan) : largest;
      return format.specials == Specials::ieee ? Interval::point(std::copysign(infinity, value)) : nan;
    };
    const Interval real = in[0]->real(i);
    if (real.may_be_nan && format.specials == Specials::none) return Interval{-format.max, format.max};
    Interval result = hull(nearest(real.low), nearest(real.high));
    if (result.may_be_nan && real.low <= format.max && real.high >= -format.max && real.low != real.high) {
      result = hull(hull(result, nearest(std::max(real.low, -format.max))),
                    nearest(std::min(real.high, format.max)));
    }
    result.may_be_nan |= real.may_be_nan;
    return result;
  });
}

}  // namespace

Lazy convert(const Lazy& x, DType to, const Profile& profile, bool saturate) {
  const DType from = x->dtype();
  if (from == to) return x;
  if (is_integer(to)) {
    if (is_float(from)) return reals_to_integers(x, to);
    return map_each(to, {x}, [type = IntegerArithmetic(to)](TileOperands in, int64_t i) {
      return type.wrap(in[0]->integer(i));
    });
  }
  if (is_integer(from)) return convert(integers_to_reals(x), to, profile, saturate);
  if (to == DType::boolean) return apply(simd::Unary::is_nonzero, x, to);
  if (from == DType::boolean) return retyped(x, to);
  if (info(to).bits <= 8) {
    // Hardly anything converts from float64 directly, and going by way of float32 rounds twice.
    return quantised(from == DType::float64 && profile.keeps_wide ? convert(x, DType::float32, profile) : x,
                     to, saturate);
  }
  x->note({.computed_with = true});
  if (holds_all_of(info(to).format, info(from).format)) return retyped(x, to);
  return map(to, {x}, [rounding = Rounding(profile, to)](Intervals& out, TileOperands in) {
    simd::unary(simd::Unary::narrow, out, *in[0], &rounding);
  });
}

}  // namespace opsmith
