#include "numerics/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/simd/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opsmith::simd::HWY_NAMESPACE {
namespace {

HWY_INLINE Bounds truth(M surely, M possibly) {
  return {IfThenElseZero(surely, all(1)), IfThenElseZero(possibly, all(1)), none()};
}

HWY_INLINE V zero_if_nan(V x) { return IfThenZeroElse(IsNaN(x), x); }

/// Marks NaN where the operands are, or may be, ones that have no result.
HWY_INLINE Bounds with_nans(const Bounds& result, const Bounds& a, const Bounds& b, M undefined) {
  const M must = Or(Or(must_be_nan(a), must_be_nan(b)), And(undefined, And(is_point(a), is_point(b))));
  return choose(must, only_nan(), or_nan(result, undefined));
}

template <class Fix>
HWY_INLINE Bounds corner_products(const Bounds& a, const Bounds& b, Fix fix) {
  const V p = fix(Mul(a.low, b.low));
  const V q = fix(Mul(a.low, b.high));
  const V r = fix(Mul(a.high, b.low));
  const V s = fix(Mul(a.high, b.high));
  return {Min(Min(p, q), Min(r, s)), Max(Max(p, q), Max(r, s)), Or(a.nan, b.nan)};
}

HWY_INLINE Bounds multiply(const Bounds& a, const Bounds& b, const Rounding& rounding) {
  Bounds product = corner_products(a, b, [](V x) HWY_ATTR { return x; });
  if (!AllTrue(d, IsFinite(Add(magnitude(a), magnitude(b))))) [[unlikely]] {
    const M zero_times_infinity =
        Or(And(contains(a, 0), may_be_infinite(b)), And(may_be_infinite(a), contains(b, 0)));
    product = with_nans(corner_products(a, b, zero_if_nan), a, b, zero_times_infinity);
  }
  M exact = Or(is_zero(a), is_zero(b));
  if (any(is_point(product))) {
    exact = Or(exact, is_representable(Abs(product.low), Mul(quantum(a), quantum(b)), rounding));
  }
  return rounded(product, exact, rounding);
}

HWY_INLINE Bounds divide(const Bounds& dividend, const Bounds& divisor, const Rounding& rounding) {
  const M flip = Lt(divisor.low, Zero(d));
  const Bounds a = choose(flip, negate(dividend), dividend);
  const Bounds b = choose(flip, negate(divisor), divisor);
  Bounds quotient{Div(a.low, IfThenElse(Lt(a.low, Zero(d)), b.low, b.high)),
                  Div(a.high, IfThenElse(Lt(a.high, Zero(d)), b.high, b.low)), Or(a.nan, b.nan)};
  const M by_zero = contains(b, 0);
  if (any(Or(by_zero, Not(IsFinite(Add(magnitude(a), b.high)))))) [[unlikely]] {
    quotient = {zero_if_nan(quotient.low), zero_if_nan(quotient.high), quotient.nan};
    // Zero may have either sign, so dividing by it may give either infinity.
    const V reach = IfThenZeroElse(is_zero(a), all(infinity));
    quotient = choose(by_zero, {Neg(reach), reach, quotient.nan}, quotient);
    const M undefined = Or(And(by_zero, contains(a, 0)), And(may_be_infinite(a), may_be_infinite(b)));
    quotient = with_nans(quotient, a, b, undefined);
  }
  // Only a power of two has an exact reciprocal.
  M exact = is_zero(a);
  if (any(is_point(quotient))) {
    const M scales = And(Eq(quantum(b), b.low), And(is_point(a), Gt(Abs(quotient.low), Zero(d))));
    exact = Or(exact, And(scales, is_representable(Abs(quotient.low), quantum(quotient), rounding)));
  }
  // A subnormal reciprocal has lost bits.
  const V lost = Clamp(Mul(b.high, all(rounding.min_normal)), all(1), all(4));
  return rounded(quotient, IfThenZeroElse(exact, Mul(lost, all(rounding.relative))), rounding);
}

/// Beside a NaN, the result may be NaN or either operand.
HWY_INLINE Bounds maximum(const Bounds& a, const Bounds& b) {
  const Bounds larger{Max(a.low, b.low), Max(a.high, b.high), none()};
  const M unordered = Or(a.nan, b.nan);
  return any(unordered) ? choose(unordered, hull(a, b), larger) : larger;
}

HWY_INLINE V sign(V x) { return IfThenElse(Gt(Abs(x), Zero(d)), CopySign(all(1), x), x); }

HWY_INLINE Bounds unround(const Bounds& x, const Rounding& rounding) {
  // An infinity may have been any number beyond the type's range.
  const V max = all(rounding.format.max);
  const Bounds finite{IfThenElse(Gt(x.low, max), max, x.low),
                      IfThenElse(Lt(x.high, Neg(max)), Neg(max), x.high), x.nan};
  const Bounds wide = rounded(finite, none(), rounding);
  // A half type's zero may have been a float32 that is too small for it.
  if (rounding.format.precision >= std::numeric_limits<float>::digits) return wide;
  const V lost = all(rounding.format.min_subnormal() / 2);
  return choose(is_zero(x), {Neg(lost), lost, x.nan}, wide);
}

}  // namespace

void unary(Unary operation, Intervals& out, const Intervals& in, const Rounding* rule) {
  const auto each = [&](auto kernel) HWY_ATTR { for_lanes(out, kernel, in); };
  const auto rising = [&](auto f) HWY_ATTR {
    each([&](const Bounds& x) HWY_ATTR { return Bounds{f(x.low), f(x.high), x.nan}; });
  };
  const auto rounding = [&](auto kernel) HWY_ATTR {
    each([&, local = *rule](const Bounds& x) HWY_ATTR { return kernel(x, local); });
  };
  switch (operation) {
    case Unary::negate:
      return each([](const Bounds& x) HWY_ATTR { return negate(x); });
    case Unary::absolute:
      return each([](const Bounds& x) HWY_ATTR { return absolute(x); });
    case Unary::floor:
      return rising([](V x) HWY_ATTR { return Floor(x); });
    case Unary::ceil:
      return rising([](V x) HWY_ATTR { return Ceil(x); });
    case Unary::truncate:
      return rising([](V x) HWY_ATTR { return Trunc(x); });
    case Unary::round_even:
      return rising([](V x) HWY_ATTR { return Round(x); });
    case Unary::sign:  // The specification leaves the sign of NaN open.
      return each([](const Bounds& x) HWY_ATTR {
        return choose(x.nan, {all(-1), all(1), x.nan}, {sign(x.low), sign(x.high), x.nan});
      });
    case Unary::logical_not:
      return each([](const Bounds& x)
                      HWY_ATTR { return Bounds{Sub(all(1), x.high), Sub(all(1), x.low), none()}; });
    case Unary::is_nan:
      return each([](const Bounds& x) HWY_ATTR { return truth(must_be_nan(x), x.nan); });
    case Unary::is_nonzero:
      return each([](const Bounds& x)
                      HWY_ATTR { return truth(Not(contains(x, 0)), Or(Not(is_zero(x)), x.nan)); });
    case Unary::square:
      return rounding([](const Bounds& x, const Rounding& r)
                          HWY_ATTR { return multiply(absolute(x), absolute(x), r); });
    case Unary::narrow:
      return rounding([](const Bounds& x, const Rounding& r)
                          HWY_ATTR { return rounded(x, is_representable(Abs(x.low), quantum(x), r), r); });
    case Unary::unround:
      return rounding([](const Bounds& x, const Rounding& r) HWY_ATTR { return unround(x, r); });
  }
}

void binary(Binary operation, Intervals& out, const Intervals& left, const Intervals& right,
            const Rounding* rule) {
  using Operand = const Bounds&;
  const auto each = [&](auto kernel) HWY_ATTR { for_lanes(out, kernel, left, right); };
  // A comparison with NaN is false.
  const auto comparison = [&](auto holds) HWY_ATTR {
    each([&](Operand a, Operand b) HWY_ATTR {
      return truth(AndNot(Or(a.nan, b.nan), holds(a.high, b.low)), holds(a.low, b.high));
    });
  };
  switch (operation) {
    case Binary::maximum:
      return each([](Operand a, Operand b) HWY_ATTR { return maximum(a, b); });
    case Binary::minimum:
      return each([](Operand a, Operand b) HWY_ATTR { return negate(maximum(negate(a), negate(b))); });
    case Binary::less:
      return comparison([](V a, V b) HWY_ATTR { return Lt(a, b); });
    case Binary::less_or_equal:
      return comparison([](V a, V b) HWY_ATTR { return Le(a, b); });
    case Binary::equal:
      return each([](Operand a, Operand b) HWY_ATTR {
        const M overlap = And(Le(a.low, b.high), Le(b.low, a.high));
        return truth(AndNot(Or(a.nan, b.nan), And(overlap, And(is_point(a), is_point(b)))), overlap);
      });
    case Binary::multiply:
      return each([r = *rule](Operand a, Operand b) HWY_ATTR { return multiply(a, b, r); });
    case Binary::divide:
      return each([r = *rule](Operand a, Operand b) HWY_ATTR { return divide(a, b, r); });
  }
}

void select(Intervals& out, const Intervals& condition, const Intervals& then, const Intervals& otherwise) {
  const auto kernel = [](const Bounds& c, const Bounds& a, const Bounds& b) HWY_ATTR {
    const Bounds chosen = choose(Eq(c.low, Zero(d)), b, a);
    return AllTrue(d, is_point(c)) ? chosen : choose(is_point(c), chosen, hull(a, b));
  };
  for_lanes(out, kernel, condition, then, otherwise);
}

}  // namespace opsmith::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opsmith::simd {

HWY_EXPORT(unary);
HWY_EXPORT(binary);
HWY_EXPORT(select);

void unary(Unary operation, Intervals& out, const Intervals& x, const Rounding* rounding) {
  HWY_DYNAMIC_DISPATCH(unary)(operation, out, x, rounding);
}

void binary(Binary operation, Intervals& out, const Intervals& a, const Intervals& b,
            const Rounding* rounding) {
  HWY_DYNAMIC_DISPATCH(binary)(operation, out, a, b, rounding);
}

void select(Intervals& out, const Intervals& condition, const Intervals& a, const Intervals& b) {
  HWY_DYNAMIC_DISPATCH(select)(out, condition, a, b);
}

}  // namespace opsmith::simd
#endif
