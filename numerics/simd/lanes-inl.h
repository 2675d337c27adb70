// A vector of intervals and its rounding. Highway includes this once for each target, hence the toggled
// guard.
#if defined(OPSMITH_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef OPSMITH_LANES_INL_H
#undef OPSMITH_LANES_INL_H
#else
#define OPSMITH_LANES_INL_H
#endif

#include <hwy/highway.h>

#include "numerics/simd/kernels.h"

HWY_BEFORE_NAMESPACE();
namespace opsmith::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using namespace hn;  // NOLINT(google-build-using-namespace): the kernels are written in Highway's vocabulary.

constexpr CappedTag<double, Intervals::padding> d;
constexpr RebindToUnsigned<decltype(d)> du;
constexpr Rebind<uint8_t, decltype(d)> d8;
constexpr int64_t lanes = MaxLanes(d);
using V = Vec<decltype(d)>;
using M = Mask<decltype(d)>;

/// One Interval in each lane.
struct Bounds {
  V low;
  V high;
  M nan;
};

HWY_INLINE V all(double value) { return Set(d, value); }
HWY_INLINE M none() { return MaskFalse(d); }
HWY_INLINE bool any(M mask) { return !AllFalse(d, mask); }

/// A tile's addresses by value. Any store might change the tile itself, so a loop would keep reading them.
class Planes {
 public:
  Planes() = default;
  explicit Planes(const Intervals& tile) : low_(tile.low()), high_(tile.high()), nan_(tile.nan()) {}

  HWY_INLINE Bounds load(int64_t i) const {
    const auto flags = PromoteTo(du, LoadU(d8, nan_ + i));
    return {LoadU(d, low_ + i), LoadU(d, high_ + i), RebindMask(d, Ne(flags, Zero(du)))};
  }

  HWY_INLINE void store(const Bounds& x, int64_t i) const {
    StoreU(x.low, d, low_ + i);
    StoreU(x.high, d, high_ + i);
    StoreU(VecFromMask(d8, DemoteMaskTo(d8, du, RebindMask(du, x.nan))), d8, nan_ + i);
  }

 private:
  double* low_ = nullptr;
  double* high_ = nullptr;
  uint8_t* nan_ = nullptr;
};

template <class Kernel, class... Operands>
HWY_INLINE void for_planes(int64_t size, Planes out, Kernel kernel, Operands... operands) {
  for (int64_t i = 0; i < size; i += lanes) out.store(kernel(operands.load(i)...), i);
}

/// `out = f(operands...)`, lane by lane.
template <class Kernel, class... Tiles>
HWY_INLINE void for_lanes(Intervals& out, Kernel kernel, const Tiles&... operands) {
  for_planes(out.size(), Planes(out), kernel, Planes(operands)...);
}

HWY_INLINE M is_point(const Bounds& x) { return Eq(x.low, x.high); }
HWY_INLINE M must_be_nan(const Bounds& x) { return IsNaN(x.low); }
HWY_INLINE M contains(const Bounds& x, double value) {
  return And(Le(x.low, all(value)), Ge(x.high, all(value)));
}
HWY_INLINE V magnitude(const Bounds& x) { return Max(Abs(x.low), Abs(x.high)); }
HWY_INLINE M is_zero(const Bounds& x) { return Eq(magnitude(x), Zero(d)); }
HWY_INLINE M may_be_infinite(const Bounds& x) { return Eq(magnitude(x), all(infinity)); }

HWY_INLINE Bounds anything() { return {all(-infinity), all(infinity), Not(none())}; }
HWY_INLINE Bounds only_nan() { return {all(not_a_number), all(not_a_number), Not(none())}; }

HWY_INLINE Bounds choose(M mask, const Bounds& a, const Bounds& b) {
  return {IfThenElse(mask, a.low, b.low), IfThenElse(mask, a.high, b.high),
          Or(And(mask, a.nan), AndNot(mask, b.nan))};
}

HWY_INLINE Bounds or_nan(const Bounds& x, M mask) { return {x.low, x.high, Or(x.nan, mask)}; }

HWY_INLINE Bounds hull(const Bounds& a, const Bounds& b) {
  const Bounds both{Min(a.low, b.low), Max(a.high, b.high), none()};
  return or_nan(choose(must_be_nan(a), b, choose(must_be_nan(b), a, both)), Or(a.nan, b.nan));
}

HWY_INLINE Bounds negate(const Bounds& x) { return {Neg(x.high), Neg(x.low), x.nan}; }

HWY_INLINE Bounds absolute(const Bounds& x) {
  return {IfThenZeroElse(contains(x, 0), Min(Abs(x.low), Abs(x.high))), magnitude(x), x.nan};
}

/// The largest power of two that divides a point: infinite for zero, and zero for any wider interval.
HWY_INLINE V quantum(const Bounds& x) {
  const V size = Abs(x.low);
  const auto bits = BitCast(du, size);
  const V without_lowest_bit = BitCast(d, And(bits, Sub(bits, Set(du, 1))));
  const M is_power_of_two = RebindMask(d, Eq(ShiftLeft<12>(bits), Zero(du)));
  const V lowest_bit = Sub(size, IfThenZeroElse(is_power_of_two, without_lowest_bit));
  return IfThenElseZero(is_point(x), IfThenElse(Eq(size, Zero(d)), all(infinity), lowest_bit));
}

/// Whether a magnitude that is a multiple of `step` is a normal number of the rounding's type, range aside.
HWY_INLINE M is_representable(V size, V step, const Rounding& rounding) {
  return And(Lt(size, Mul(step, all(rounding.whole_range))), Ge(step, all(rounding.min_normal)));
}

/// The nearest number of the rounding's type, ties to even.
HWY_INLINE V nearest(V x, const Rounding& rounding) {
  const V binade = Max(And(x, all(infinity)), all(rounding.min_normal));
  const V ulp = Mul(Min(binade, all(0x1p1023)), all(2 / rounding.whole_range));
  const V rounded = Mul(Round(Div(x, ulp)), ulp);
  return IfThenElse(Gt(Abs(rounded), all(rounding.format.max)), CopySign(all(infinity), x), rounded);
}

/// The lowest value that may stand for `x`, given a relative error. It never crosses zero.
HWY_INLINE V lowered(V x, V relative, const Rounding& rounding) {
  const V size = Clamp(Abs(x), all(rounding.min_normal), all(std::numeric_limits<double>::max()));
  V low = NegMulAdd(size, relative, x);
  low = IfThenZeroElse(And(Ge(x, Zero(d)), Lt(low, all(rounding.flush_below))), low);
  if (rounding.rounds) return nearest(low, rounding);
  return IfThenElse(Lt(low, all(-rounding.format.max)), all(-infinity), low);
}

/// What an implementation may give for a true result in `x`.
HWY_INLINE Bounds rounded(const Bounds& x, V relative, const Rounding& rounding) {
  return {lowered(x.low, relative, rounding), Neg(lowered(Neg(x.high), relative, rounding)), x.nan};
}

HWY_INLINE Bounds rounded(const Bounds& x, M exact, const Rounding& rounding) {
  return rounded(x, IfThenZeroElse(exact, all(rounding.relative)), rounding);
}

}  // namespace opsmith::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
