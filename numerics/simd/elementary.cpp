#include <array>
#include <numbers>

#include "numerics/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/simd/elementary.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd/lanes-inl.h"
#include "numerics/simd/sleef.h"

HWY_BEFORE_NAMESPACE();
namespace opsmith::simd::HWY_NAMESPACE {
namespace {

using Library = Sleef<lanes>;
using Spill = std::array<double, lanes>;

template <Library::Function Library::* function>
V sleef(V x) {
  alignas(sizeof(Spill)) Spill spill;
  Store(x, d, spill.data());
  (Library::functions.*function)(spill.data());
  return Load(d, spill.data());
}

V sleef_pow(V x, V y) {
  alignas(sizeof(Spill)) std::array<Spill, 2> spills;
  Store(x, d, spills[0].data());
  Store(y, d, spills[1].data());
  Library::functions.pow(spills[0].data(), spills[1].data());
  return Load(d, spills[0].data());
}

using Curve = V (*)(V);

V sqrt(V x) { return Sqrt(x); }

// e^x / (1 + e^x), from an exponential that cannot overflow.
V sigmoid(V x) {
  const V small = sleef<&Library::exp>(Neg(Abs(x)));
  return Div(IfThenElse(Lt(x, Zero(d)), small, all(1)), Add(all(1), small));
}

// max(x, 0) + log(1 + e^-|x|)
V softplus(V x) {
  return Add(IfThenZeroElse(Lt(x, Zero(d)), x), sleef<&Library::log1p>(sleef<&Library::exp>(Neg(Abs(x)))));
}

// For functions that leave zero with slope 1. SLEEF's can lose a subnormal on the way.
template <Curve f>
V through_zero(V x) {
  return IfThenElse(Lt(Abs(x), all(0x1p-60)), x, f(x));
}

// SLEEF's hyperbolic functions and their inverses give up early, at |x| > 709 and |x| > 1.34e154. Out there
// they are e^|x| / 2 and log(2 |x|) to the last bit.
template <Curve f>
V hyperbolic(V x) {
  const M far = Gt(Abs(x), all(700));
  if (!any(far)) return f(x);
  const V root = sleef<&Library::exp>(Mul(Abs(x), all(0.5)));
  return IfThenElse(far, CopySign(Mul(Mul(root, all(0.5)), root), x), f(x));
}

template <Curve f>
V inverse_hyperbolic(V x) {
  const M far = Gt(Abs(x), all(1e100));
  if (!any(far)) return f(x);
  return IfThenElse(far, CopySign(Add(sleef<&Library::log>(Abs(x)), all(std::numbers::ln2)), x), f(x));
}

/// A function that is monotone on [first, last] and NaN elsewhere.
HWY_INLINE Bounds monotone(Curve f, const Bounds& x, double first = -infinity, double last = infinity) {
  const M below = Lt(x.low, all(first));
  const M above = Gt(x.high, all(last));
  const V at_low = f(IfThenElse(below, all(first), x.low));
  const V at_high = AllTrue(d, is_point(x)) ? at_low : f(IfThenElse(above, all(last), x.high));
  const M outside = Or(must_be_nan(x), Or(Lt(x.high, all(first)), Gt(x.low, all(last))));
  return choose(outside, only_nan(),
                {Min(at_low, at_high), Max(at_low, at_high), Or(x.nan, Or(below, above))});
}

/// Sine or cosine, which are NaN at infinity.
HWY_INLINE Bounds wave(Curve f, const Bounds& x) {
  const V at_low = f(x.low);
  const V at_high = AllTrue(d, is_point(x)) ? at_low : f(x.high);
  // Between its ends it strays from the chord by at most width^2 / 8.
  const V width = Sub(x.high, x.low);
  const V bulge = Mul(Mul(width, width), all(0.126));
  const Bounds finite{Max(Sub(Min(at_low, at_high), bulge), all(-1)),
                      Min(Add(Max(at_low, at_high), bulge), all(1)), x.nan};
  const Bounds result = choose(may_be_infinite(x), {all(-1), all(1), Not(none())}, finite);
  return choose(Or(must_be_nan(x), And(may_be_infinite(x), is_point(x))), only_nan(), result);
}

HWY_INLINE Bounds tangent(const Bounds& x) {
  const V at_low = through_zero<sleef<&Library::tan>>(x.low);
  const V at_high = AllTrue(d, is_point(x)) ? at_low : through_zero<sleef<&Library::tan>>(x.high);
  const M has_pole = Or(Gt(at_low, at_high), Gt(Sub(x.high, x.low), all(3)));
  return choose(has_pole, {all(-infinity), all(infinity), Or(x.nan, may_be_infinite(x))},
                {at_low, at_high, Or(x.nan, IsNaN(at_low))});
}

HWY_INLINE Bounds true_value(Function function, const Bounds& x) {
  switch (function) {
    case Function::sqrt:
      return monotone(sqrt, x, 0);
    case Function::exp:
      return monotone(sleef<&Library::exp>, x);
    case Function::expm1:
      return monotone(sleef<&Library::expm1>, x);
    case Function::log:
      return monotone(sleef<&Library::log>, x, 0);
    case Function::log1p:
      return monotone(through_zero<sleef<&Library::log1p>>, x, -1);
    case Function::erf:
      return monotone(sleef<&Library::erf>, x);
    case Function::sin:
      return wave(sleef<&Library::sin>, x);
    case Function::cos:
      return wave(sleef<&Library::cos>, x);
    case Function::tan:
      return tangent(x);
    case Function::asin:
      return monotone(sleef<&Library::asin>, x, -1, 1);
    case Function::acos:
      return monotone(sleef<&Library::acos>, x, -1, 1);
    case Function::atan:
      return monotone(sleef<&Library::atan>, x);
    case Function::sinh:
      return monotone(hyperbolic<sleef<&Library::sinh>>, x);
    case Function::cosh:
      return monotone(hyperbolic<sleef<&Library::cosh>>, absolute(x));
    case Function::tanh:
      return monotone(sleef<&Library::tanh>, x);
    case Function::asinh:
      return monotone(through_zero<inverse_hyperbolic<sleef<&Library::asinh>>>, x);
    case Function::acosh:
      return monotone(inverse_hyperbolic<sleef<&Library::acosh>>, x, 1);
    case Function::atanh:
      return monotone(sleef<&Library::atanh>, x, -1, 1);
    case Function::sigmoid:
      return monotone(sigmoid, x);
    case Function::softplus:
      return monotone(softplus, x);
  }
  return anything();
}

HWY_INLINE Bounds within_budget(const Bounds& y, const Bounds& x, const Rounding& rounding) {
  const V size = IfThenElseZero(IsFinite(magnitude(x)), magnitude(x));
  const V absolute = MulAdd(size, all(rounding.absolute_per_input), all(rounding.absolute));
  const V relative = Min(MulAdd(size, all(rounding.relative_per_input), all(rounding.relative)), all(1));
  // Zeros that stay zeros keep sparse inputs sparse.
  const M exact = And(is_zero(x), is_zero(y));
  const V error = IfThenZeroElse(exact, absolute);
  return rounded({Sub(y.low, error), Add(y.high, error), y.nan}, IfThenZeroElse(exact, relative), rounding);
}

/// For a base that is not negative, where the extremes lie at the corners.
HWY_INLINE Bounds power_of_size(const Bounds& base, const Bounds& exponent) {
  const auto raised = [&](V to) HWY_ATTR {
    const V first = sleef_pow(base.low, to);
    const V second = AllTrue(d, is_point(base)) ? first : sleef_pow(base.high, to);
    return Bounds{Min(first, second), Max(first, second), Or(base.nan, exponent.nan)};
  };
  const Bounds result = raised(exponent.low);
  return AllTrue(d, is_point(exponent)) ? result : hull(result, raised(exponent.high));
}

HWY_INLINE Bounds true_power(const Bounds& base, const Bounds& exponent) {
  const Bounds size = power_of_size(absolute(base), exponent);
  if (AllTrue(d, AndNot(exponent.nan, Gt(base.low, Zero(d))))) return size;

  const M whole = And(is_point(exponent), Eq(Floor(exponent.low), exponent.low));
  const V half = Mul(exponent.low, all(0.5));
  const M even = And(whole, Eq(Floor(half), half));
  const M fractional = AndNot(whole, is_point(exponent));
  const M negative = Lt(base.high, Zero(d));
  const Bounds either_sign{Neg(size.high), size.high, size.nan};
  Bounds result = choose(Or(Or(even, fractional), Gt(base.low, Zero(d))), size,
                         choose(And(whole, negative), negate(size), either_sign));
  result = or_nan(result, AndNot(whole, Lt(base.low, Zero(d))));
  result = choose(AndNot(may_be_infinite(base), And(fractional, negative)), only_nan(), result);
  // C makes 1^NaN and NaN^0 one; ONNX does not say.
  const M one = Or(And(exponent.nan, contains(base, 1)), And(base.nan, contains(exponent, 0)));
  result = choose(Or(must_be_nan(base), must_be_nan(exponent)), only_nan(), result);
  return choose(one, hull(result, {all(1), all(1), none()}), result);
}

}  // namespace

void elementary(Function function, Intervals& out, const Intervals& in, const Rounding& rounding) {
  for_lanes(
      out, [&](const Bounds& x) HWY_ATTR { return within_budget(true_value(function, x), x, rounding); }, in);
}

void power(Intervals& out, const Intervals& base, const Intervals& exponent, const Rounding& rounding) {
  const auto kernel = [&](const Bounds& a, const Bounds& b)
                          HWY_ATTR { return within_budget(true_power(a, b), a, rounding); };
  for_lanes(out, kernel, base, exponent);
}

}  // namespace opsmith::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opsmith::simd {

HWY_EXPORT(elementary);
HWY_EXPORT(power);

void elementary(Function function, Intervals& out, const Intervals& x, const Rounding& rounding) {
  HWY_DYNAMIC_DISPATCH(elementary)(function, out, x, rounding);
}

void power(Intervals& out, const Intervals& base, const Intervals& exponent, const Rounding& rounding) {
  HWY_DYNAMIC_DISPATCH(power)(out, base, exponent, rounding);
}

}  // namespace opsmith::simd
#endif
