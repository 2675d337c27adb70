#include "numerics/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/simd/summation.cpp"
#include <hwy/foreach_target.h>

#include "numerics/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opsmith::simd::HWY_NAMESPACE {
namespace {

/// One element of Sums in each lane.
struct Sum {
  Bounds exact;
  V magnitude;
  V quantum;
  V terms;
};

HWY_INLINE Sum empty_sum() { return {{Zero(d), Zero(d), none()}, Zero(d), all(infinity), Zero(d)}; }

HWY_INLINE V finite_size(V x) { return IfThenElseZero(Lt(Abs(x), all(infinity)), Abs(x)); }

HWY_INLINE Sum as_sum(const Bounds& x) {
  const V size = magnitude(x);
  const bool is_finite = AllTrue(d, Lt(size, all(infinity)));
  return {x, is_finite ? size : Max(finite_size(x.low), finite_size(x.high)),
          any(is_point(x)) ? quantum(x) : Zero(d), IfThenZeroElse(is_zero(x), all(1))};
}

HWY_INLINE Sum plus(const Sum& a, const Sum& b) {
  return {{Add(a.exact.low, b.exact.low), Add(a.exact.high, b.exact.high), Or(a.exact.nan, b.exact.nan)},
          Add(a.magnitude, b.magnitude),
          Min(a.quantum, b.quantum),
          Add(a.terms, b.terms)};
}

/// All the lanes' terms in the first lane, and nothing in the others.
HWY_INLINE Sum gathered(const Sum& x) {
  const M first = FirstN(d, 1);
  const auto total = [&](V v) HWY_ATTR { return IfThenElseZero(first, SumOfLanes(d, v)); };
  return {{total(x.exact.low), total(x.exact.high), any(x.exact.nan) ? first : none()},
          total(x.magnitude),
          IfThenElse(first, MinOfLanes(d, x.quantum), all(infinity)),
          total(x.terms)};
}

/// As Planes, for Sums.
class SumPlanes {
 public:
  explicit SumPlanes(Sums& sums)
      : exact_(sums.exact),
        magnitude_(sums.magnitude.data()),
        quantum_(sums.quantum.data()),
        terms_(sums.terms.data()) {}

  HWY_INLINE Sum load(int64_t i) const {
    return {exact_.load(i), LoadU(d, magnitude_ + i), LoadU(d, quantum_ + i), LoadU(d, terms_ + i)};
  }

  HWY_INLINE void store(const Sum& x, int64_t i) const {
    exact_.store(x.exact, i);
    StoreU(x.magnitude, d, magnitude_ + i);
    StoreU(x.quantum, d, quantum_ + i);
    StoreU(x.terms, d, terms_ + i);
  }

 private:
  Planes exact_;
  double* magnitude_;
  double* quantum_;
  double* terms_;
};

/// In any order, n terms take n - 1 additions. All but the last err by at most a unit of the terms' total
/// magnitude (Jeannerod and Rump, 2013); the last is the result's own rounding. `merged` is the further
/// relative error of adding these terms into another sum's accumulator.
template <bool is_pair = false>
HWY_INLINE Bounds bounds_of(const Sum& sum, const Accumulation& accumulation, double merged = 0) {
  const Rounding& partial = accumulation.partial;
  const M alone = Le(sum.terms, all(1));
  const M exact = Or(alone, is_representable(sum.magnitude, sum.quantum, partial));
  const V additions = Max(Sub(sum.terms, all(2)), Zero(d));
  const V each = MulAdd(sum.magnitude, all(accumulation.unit), all(partial.flush_below));
  const V error =
      is_pair ? Zero(d) : IfThenZeroElse(exact, MulAdd(additions, each, Mul(sum.magnitude, all(merged))));
  Bounds result{Sub(sum.exact.low, error), Add(sum.exact.high, error), sum.exact.nan};

  const M overflows = Not(Le(sum.magnitude, all(partial.format.max)));
  if (any(Or(overflows, Not(IsFinite(Add(result.low, result.high)))))) [[unlikely]] {
    const M infinities_meet = Not(Or(Gt(result.low, all(-infinity)), Lt(result.high, all(infinity))));
    result = {IfThenElse(IsNaN(result.low), result.high, result.low),
              IfThenElse(IsNaN(result.high), result.low, result.high), Or(result.nan, infinities_meet)};
    result = choose(And(overflows, Not(Eq(error, Zero(d)))), anything(), result);
  }
  const Rounding& rounding = accumulation.result;
  if (rounding.whole_range == partial.whole_range) return rounded(result, exact, rounding);
  return rounded(result, And(exact, is_representable(Abs(result.low), quantum(result), rounding)), rounding);
}

/// Calls `vertical(first, count, place)` for each vector of elements that go to neighbouring places, and
/// `horizontal(first, count, place)` for elements that all go to one.
template <class Vertical, class Horizontal>
HWY_INLINE void for_places(Request places, Vertical vertical, Horizontal horizontal) {
  int64_t first = 0;
  for (const Run& run : places) {
    if (run.step == 0) {
      horizontal(first, run.count, run.start);
    } else {
      for (int64_t i = 0; i < run.count; i += lanes) vertical(first + i, run.count - i, run.start + i);
    }
    first += run.count;
  }
}

HWY_INLINE Bounds load_up_to(const Planes& tile, int64_t i, int64_t count, double neutral) {
  const Bounds x = tile.load(i);
  return count >= lanes ? x : choose(FirstN(d, count), x, {all(neutral), all(neutral), none()});
}

}  // namespace

void add(Intervals& out, std::span<const Addend> addends, const Accumulation& rule, double inner_unit) {
  const Accumulation accumulation = rule;
  double merged = 0;
  for (const Addend& addend : addends) merged += addend.inner ? addend.inner->terms * inner_unit : 0;
  const Planes result(out);
  const int64_t size = out.size();
  if (addends.size() == 2 && !addends[0].inner && !addends[1].inner) {
    // The commonest sum by far. Its one addition is the result's own rounding.
    const auto pair = [&, first = addends[0].negated, second = addends[1].negated](const Bounds& a,
                                                                                   const Bounds& b) HWY_ATTR {
      return bounds_of<true>(plus(as_sum(first ? negate(a) : a), as_sum(second ? negate(b) : b)),
                             accumulation);
    };
    return for_lanes(out, pair, *addends[0].tile, *addends[1].tile);
  }
  const auto term = [](const Addend& addend, int64_t i) HWY_ATTR {
    const Bounds x = Planes(*addend.tile).load(i);
    Sum sum = as_sum(addend.negated ? negate(x) : x);
    if (addend.inner) {
      // An inner sum that came out exact shows nothing of the terms that cancelled in it.
      const M exact = is_point(x);
      sum.magnitude = IfThenElse(exact, all(addend.inner->magnitude), sum.magnitude);
      sum.quantum = Min(sum.quantum, all(addend.inner->quantum));
      sum.terms = all(1);
    }
    return sum;
  };
  for (int64_t i = 0; i < size; i += lanes) {
    Sum sum = term(addends[0], i);
    for (const Addend& addend : addends.subspan(1)) sum = plus(sum, term(addend, i));
    result.store(bounds_of(sum, accumulation, merged), i);
  }
}

void accumulate(Sums& into, const Intervals& terms, Request places) {
  const SumPlanes sums(into);
  const Planes tile(terms);
  const auto add_at = [&](const Sum& x, int64_t place)
                          HWY_ATTR { sums.store(plus(sums.load(place), x), place); };
  for_places(
      places,
      [&](int64_t i, int64_t count, int64_t place)
          HWY_ATTR { add_at(as_sum(load_up_to(tile, i, count, 0)), place); },
      [&](int64_t first, int64_t count, int64_t place) HWY_ATTR {
        Sum sum = empty_sum();
        for (int64_t i = 0; i < count; i += lanes)
          sum = plus(sum, as_sum(load_up_to(tile, first + i, count - i, 0)));
        add_at(gathered(sum), place);
      });
}

void finish(Intervals& out, Sums& all_sums, const Accumulation& rule, InnerSum& worst) {
  const Accumulation accumulation = rule;
  const SumPlanes sums(all_sums);
  const Planes results(out);
  V terms = all(worst.terms);
  V size = all(worst.magnitude);
  V step = all(worst.quantum);
  for (int64_t i = 0, count = all_sums.exact.size(); i < count; i += lanes) {
    const Sum sum = sums.load(i);
    const Bounds result = bounds_of(sum, accumulation);
    const M exact = And(is_point(result), IsFinite(result.low));
    terms = Max(terms, sum.terms);
    size = Max(size, IfThenElseZero(exact, sum.magnitude));
    step = Min(step, IfThenElse(exact, sum.quantum, step));
    results.store(result, i);
  }
  worst = {ReduceMax(d, terms), ReduceMax(d, size), ReduceMin(d, step)};
}

void accumulate_maxima(Intervals& into, const Intervals& terms, Request places) {
  const Planes maxima(into);
  const Planes tile(terms);
  const auto larger = [](const Bounds& a, const Bounds& b) HWY_ATTR {
    return Bounds{IfThenElse(Gt(b.low, a.low), b.low, a.low), IfThenElse(Gt(b.high, a.high), b.high, a.high),
                  Or(a.nan, b.nan)};
  };
  const auto raise = [&](const Bounds& x, int64_t place)
                         HWY_ATTR { maxima.store(larger(maxima.load(place), x), place); };
  for_places(
      places,
      [&](int64_t i, int64_t count, int64_t place)
          HWY_ATTR { raise(load_up_to(tile, i, count, -infinity), place); },
      [&](int64_t first, int64_t count, int64_t place) HWY_ATTR {
        const Bounds lowest{all(-infinity), all(-infinity), none()};
        Bounds x = lowest;
        for (int64_t i = 0; i < count; i += lanes)
          x = larger(x, load_up_to(tile, first + i, count - i, -infinity));
        const Bounds top{MaxOfLanes(d, x.low), MaxOfLanes(d, x.high), any(x.nan) ? Not(none()) : none()};
        raise(choose(FirstN(d, 1), top, lowest), place);
      });
}

}  // namespace opsmith::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opsmith::simd {

HWY_EXPORT(add);
HWY_EXPORT(accumulate);
HWY_EXPORT(finish);
HWY_EXPORT(accumulate_maxima);

Sums::Sums(int64_t size)
    : exact(DType::float64, size),
      magnitude(size + Intervals::padding),
      quantum(size + Intervals::padding, infinity),
      terms(size + Intervals::padding) {
  std::fill_n(exact.low(), size + Intervals::padding, 0);
  std::fill_n(exact.high(), size + Intervals::padding, 0);
  std::fill_n(exact.nan(), size + Intervals::padding, 0);
}

void allow_scaled_terms(Sums& sums, const Accumulation& accumulation) {
  // One rounding of the factor and one of each scaled term, both in the result's type, which may be a half.
  const double roundings = 2 * accumulation.result.format.epsilon() / accumulation.partial.format.epsilon();
  for (int64_t i = 0; i < sums.exact.size(); ++i) {
    if (sums.terms[i] == 0) continue;
    sums.quantum[i] = 0;
    sums.terms[i] += roundings;
  }
}

void add(Intervals& out, std::span<const Addend> addends, const Accumulation& accumulation,
         double inner_unit) {
  HWY_DYNAMIC_DISPATCH(add)(out, addends, accumulation, inner_unit);
}

void accumulate(Sums& sums, const Intervals& tile, Request places) {
  HWY_DYNAMIC_DISPATCH(accumulate)(sums, tile, places);
}

void finish(Intervals& out, Sums& sums, const Accumulation& accumulation, InnerSum& worst) {
  HWY_DYNAMIC_DISPATCH(finish)(out, sums, accumulation, worst);
}

void accumulate_maxima(Intervals& maxima, const Intervals& tile, Request places) {
  HWY_DYNAMIC_DISPATCH(accumulate_maxima)(maxima, tile, places);
}

}  // namespace opsmith::simd
#endif
