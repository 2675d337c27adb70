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
V sleef(const Library& library, V x) {
  alignas(sizeof(Spill)) Spill spill;
  Store(x, d, spill.data());
  (library.*function)(spill.data());
  return Load(d, spill.data());
}

V sleef_pow(V x, V y) {
  alignas(sizeof(Spill)) std::array<Spill, 2> spills;
  Store(x, d, spills[0].data());
  Store(y, d, spills[1].data());
  Library::precise.pow(spills[0].data(), spills[1].data());
  return Load(d, spills[0].data());
}

using Curve = V (*)(const Library&, V);

V sqrt(const Library& /*library*/, V x) { return Sqrt(x); }

// e^x / (1 + e^x), from an exponential that cannot overflow.
V sigmoid(const Library& library, V x) {
  const V small = sleef<&Library::exp>(library, Neg(Abs(x)));
  return Div(IfThenElse(Lt(x, Zero(d)), small, all(1)), Add(all(1), small));
}

// max(x, 0) + log(1 + e^-|x|)
V softplus(const Library& library, V x) {
  return Add(IfThenZeroElse(Lt(x, Zero(d)), x),
             sleef<&Library::log1p>(library, sleef<&Library::exp>(library, Neg(Abs(x)))));
}

// For functions that leave zero with slope 1. SLEEF's can lose a subnormal on the way.
template <Curve f>
V through_zero(const Library& library, V x) {
  return IfThenElse(Lt(Abs(x), all(0x1p-60)), x, f(library, x));
}

// SLEEF's hyperbolic functions and their inverses give up early, at |x| > 709 and |x| > 1.34e154. Out there
// they are e^|x| / 2 and log(2 |x|) to the last bit.
template <Curve f>
V hyperbolic(const Library& library, V x) {
  const M far = Gt(Abs(x), all(700));
  if (!any(far)) return f(library, x);
  const V root = sleef<&Library::exp>(library, Mul(Abs(x), all(0.5)));
  return IfThenElse(far, CopySign(Mul(Mul(root, all(0.5)), root), x), f(library, x));
}

template <Curve f>
V inverse_hyperbolic(const Library& library, V x) {
  const M far = Gt(Abs(x), all(1e100));
  if (!any(far)) return f(library, x);
  return IfThenElse(far, CopySign(Add(sleef<&Library::log>(library, Abs(x)), all(std::numbers::ln2)), x),
                    f(library, x));
}

/// A function that is monotone on [first, last] and NaN elsewhere.
HWY_INLINE Bounds monotone(const Library& library, Curve f, const Bounds& x, double first = -infinity,
                           double last = infinity) {
  const M below = Lt(x.low, all(first));
  const M above = Gt(x.high, all(last));
  const V at_low = f(library, IfThenElse(below, all(first), x.low));
  const V at_high = AllTrue(d, is_point(x)) ? at_low : f(library, IfThenElse(above, all(last), x.high));
  const M outside = Or(must_be_nan(x), Or(Lt(x.high, all(first)), Gt(x.low, all(last))));
  return choose(outside, only_nan(),
                {Min(at_low, at_high), Max(at_low, at_high), Or(x.nan, Or(below, above))});
}

/// Sine or cosine, which are NaN at infinity.
HWY_INLINE Bounds wave(const Library& library, Curve f, const Bounds& x) {
  const V at_low = f(library, x.low);
  const V at_high = AllTrue(d, is_point(x)) ? at_low : f(library, x.high);
  // Between its ends it strays from the chord by at most width^2 / 8.
  const V width = Sub(x.high, x.low);
  const V bulge = Mul(Mul(width, width), all(0.126));
  const Bounds finite{Max(Sub(Min(at_low, at_high), bulge), all(-1)),
                      Min(Add(Max(at_low, at_high), bulge), all(1)), x.nan};
  const Bounds result = choose(may_be_infinite(x), {all(-1), all(1), Not(none())}, finite);
  return choose(Or(must_be_nan(x), And(may_be_infinite(x), is_point(x))), only_nan(), result);
}

HWY_INLINE Bounds tangent(const Library& library, const Bounds& x) {
  const V at_low = through_zero<sleef<&Library::tan>>(library, x.low);
  const V at_high = AllTrue(d, is_point(x)) ? at_low : through_zero<sleef<&Library::tan>>(library, x.high);
  const M has_pole = Or(Gt(at_low, at_high), Gt(Sub(x.high, x.low), all(3)));
  return choose(has_pole, {all(-infinity), all(infinity), Or(x.nan, may_be_infinite(x))},
                {at_low, at_high, Or(x.nan, IsNaN(at_low))});
}

HWY_INLINE Bounds true_value(const Library& library, Function function, const Bounds& x) {
  switch (function) {
    case Function::sqrt:
      return monotone(library, sqrt, x, 0);
    case Function::exp:
      return monotone(library, sleef<&Library::exp>, x);
    case Function::expm1:
      return monotone(library, sleef<&Library::expm1>, x);
    case Function::log:
      return monotone(library, sleef<&Library::log>, x, 0);
    case Function::log1p:
      return monotone(library, through_zero<sleef<&Library::log1p>>, x, -1);
    case Function::erf:
      return monotone(library, sleef<&Library::erf>, x);
    case Function::sin:
      return wave(library, sleef<&Library::sin>, x);
    case Function::cos:
      return wave(library, sleef<&Library::cos>, x);
    case Function::tan:
      return tangent(library, x);
    case Function::asin:
      return monotone(library, sleef<&Library::asin>, x, -1, 1);
    case Function::acos:
      return monotone(library, sleef<&Library::acos>, x, -1, 1);
    case Function::atan:
      return monotone(library, sleef<&Library::atan>, x);
    case Function::sinh:
      return monotone(library, hyperbolic<sleef<&Library::sinh>>, x);
    case Function::cosh:
      return monotone(library, hyperbolic<sleef<&Library::cosh>>, absolute(x));
    case Function::tanh:
      return monotone(library, sleef<&Library::tanh>, x);
    case Function::asinh:
      return monotone(library, through_zero<inverse_hyperbolic<sleef<&Library::asinh>>>, x);
    case Function::acosh:
      return monotone(library, inverse_hyperbolic<sleef<&Library::acosh>>, x, 1);
    case Function::atanh:
      return monotone(library, sleef<&Library::atanh>, x, -1, 1);
    case Function::sigmoid:
      return monotone(library, sigmoid, x);
    case Function::softplus:
      return monotone(library, softplus, x);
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

/// The usual exponents need no logarithm. They round twice at most, which only a narrower type has room for.
HWY_INLINE V raise(V base, V exponent, const Rounding& rounding) {
  const auto is = [&](double value)
                      HWY_ATTR { return !rounding.is_double() && AllTrue(d, Eq(exponent, all(value))); };
  if (is(2)) return Mul(base, base);
  if (is(3)) return Mul(Mul(base, base), base);
  if (is(0.5)) return Sqrt(base);
  if (is(-0.5)) return Div(all(1), Sqrt(base));
  return is(-1) ? Div(all(1), base) : sleef_pow(base, exponent);
}

/// For a base that is not negative, where the extremes lie at the corners.
HWY_INLINE Bounds power_of_size(const Bounds& base, const Bounds& exponent, const Rounding& rounding) {
  const auto raised = [&](V to) HWY_ATTR {
    const V first = raise(base.low, to, rounding);
    const V second = AllTrue(d, is_point(base)) ? first : raise(base.high, to, rounding);
    return Bounds{Min(first, second), Max(first, second), Or(base.nan, exponent.nan)};
  };
  const Bounds result = raised(exponent.low);
  return AllTrue(d, is_point(exponent)) ? result : hull(result, raised(exponent.high));
}

HWY_INLINE Bounds true_power(const Bounds& base, const Bounds& exponent, const Rounding& rounding) {
  const Bounds size = power_of_size(absolute(base), exponent, rounding);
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

void elementary(Function function, Intervals& out, const Intervals& in, const Rounding& rule) {
  const Rounding rounding = rule;
  const Library& library = rounding.is_double() ? Library::precise : Library::quick;
  for_lanes(
      out,
      [&](const Bounds& x) HWY_ATTR { return within_budget(true_value(library, function, x), x, rounding); },
      in);
}

void power(Intervals& out, const Intervals& base, const Intervals& exponent, const Rounding& rounding) {
  const auto kernel = [&](const Bounds& a, const Bounds& b)
                          HWY_ATTR { return within_budget(true_power(a, b, rounding), a, rounding); };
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
