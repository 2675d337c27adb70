#include "numerics/sums.h"

#include <algorithm>
#include <utility>

#include "numerics/elementwise.h"
#include "numerics/integers.h"
#include "numerics/movement.h"

namespace opsmith {
namespace {

/// Where a chain is cut. Each link may be an output too, so an unbounded chain would cost quadratic time.
constexpr size_t longest_chain = 32;

std::vector<Lazy> values_of(const std::vector<Summand>& terms) {
  std::vector<Lazy> values;
  values.reserve(terms.size());
  for (const Summand& term : terms) values.push_back(term.value);
  return values;
}

class Chain final : public Source {
 public:
  Chain(const std::vector<Summand>& terms, const Profile& profile)
      : Source(terms[0].value->type(), values_of(terms)),
        accumulation_(profile, dtype(), dtype()),
        inner_unit_(profile.reassociates
                        ? Accumulation(profile, dtype(), accumulator_of(dtype(), profile)).unit
                        : 0) {
    for (const Summand& term : terms) addends_.push_back({.negated = term.negated});
  }

  std::vector<Summand> summands() override {
    if (is_stored() || addends_.size() >= longest_chain) return Source::summands();
    std::vector<Summand> terms;
    for (size_t k = 0; k < addends_.size(); ++k) terms.push_back({operands()[k], addends_[k].negated});
    return terms;
  }

 private:
  Tile compute(Request request) override {
    for (size_t k = 0; k < addends_.size(); ++k) {
      addends_[k].tile = held_.emplace_back(operands()[k]->read(request)).get();
      if (inner_unit_ > 0) addends_[k].inner = operands()[k]->inner_sum();
    }
    const auto out = new_tile(dtype(), held_[0]->size());
    simd::add(*out, addends_, accumulation_, inner_unit_);
    held_.clear();
    return out;
  }
  Use passed_on(Use use) const override { return use; }

  Accumulation accumulation_;
  double inner_unit_;
  std::vector<simd::Addend> addends_;
  std::vector<Tile> held_;
};

class Reduction : public WholeSource {
 public:
  Reduction(const Lazy& x, const Ints& axes)
      : WholeSource({x->dtype(), reduced_shape(x->shape(), axes)}, {x}) {
    x->note({.computed_with = true});
  }

 protected:
  /// Calls `fold(tile, places)` for each tile of the operand, with the result's positions that it goes to.
  void stream(const std::function<void(const Intervals&, Request)>& fold) const {
    Source& x = *operands()[0];
    const StridedMap to_result(x.shape(), broadcast_strides(shape(), x.shape()));
    std::vector<Run> places;
    x.scan(0, x.size(), [&](int64_t start, const Intervals& tile) {
      places.clear();
      to_result.for_each_run({start, tile.size()}, [&](const Run& run) { places.push_back(run); });
      fold(tile, places);
    });
  }

  /// Calls `fold(term, place)` for each integer of the operand.
  void stream_integers(auto fold) const {
    stream([&](const Intervals& tile, Request places) {
      int64_t at = 0;
      for (const Run& run : places) {
        for (int64_t i = 0; i < run.count; ++i) fold(tile.integer(at++), run.start + (i * run.step));
      }
    });
  }
};

class SumReduction final : public Reduction {
 public:
  SumReduction(const Lazy& x, const Ints& axes, const Profile& profile)
      : Reduction(x, axes), factors_(profile.factors) {
    if (is_float(dtype())) accumulation_.emplace(profile, dtype(), accumulator_of(dtype(), profile));
  }

  std::optional<InnerSum> inner_sum() const override { return worst_; }

 private:
  void compute_all(Intervals& all) override {
    if (!accumulation_) return add_integers(all);
    simd::Sums sums(size());
    stream([&](const Intervals& tile, Request places) { simd::accumulate(sums, tile, places); });
    if (factors_ && use().scaled) simd::allow_scaled_terms(sums, *accumulation_);
    simd::finish(all, sums, *accumulation_, worst_);
  }

  void add_integers(Intervals& all) const {
    std::vector<IntegerSum> sums(size());
    stream_integers([&](const IntegerRange& term, int64_t place) { sums[place].add(term); });
    const IntegerArithmetic type(dtype());
    for (int64_t i = 0; i < size(); ++i) all.set(i, sums[i].result(type));
  }

  std::optional<Accumulation> accumulation_;
  bool factors_;
  InnerSum worst_;
};

/// A sum of floats whose terms are an operand each, so that it can be taken a tile at a time.
class ShortSum final : public Source {
 public:
  ShortSum(const std::vector<Lazy>& terms, const Profile& profile)
      : Source(terms[0]->type(), terms),
        accumulation_(profile, dtype(), accumulator_of(dtype(), profile)),
        factors_(profile.factors) {
    for (const Lazy& term : terms) term->note({.computed_with = true});
  }

  std::optional<InnerSum> inner_sum() const override { return worst_; }

 private:
  Tile compute(Request request) override {
    const Run places{0, size_of(request)};
    simd::Sums sums(places.count);
    for (const Lazy& term : operands()) simd::accumulate(sums, *term->read(request), {&places, 1});
    if (factors_ && use().scaled) simd::allow_scaled_terms(sums, accumulation_);
    const auto out = new_tile(dtype(), places.count);
    simd::finish(*out, sums, accumulation_, worst_);
    return out;
  }

  Accumulation accumulation_;
  bool factors_;
  InnerSum worst_;
};

class MaximumReduction final : public Reduction {
 public:
  using Reduction::Reduction;

 private:
  void compute_all(Intervals& all) override {
    if (all.holds_integers()) return compare_integers(all);
    const Interval lowest = Interval::point(dtype() == DType::boolean ? 0 : -infinity);
    for (int64_t i = 0; i < size() + Intervals::padding; ++i) all.set(i, lowest);
    stream([&](const Intervals& tile, Request places) { simd::accumulate_maxima(all, tile, places); });
    for (int64_t i = 0; i < size(); ++i) {
      // A running maximum may start from the lowest finite number, and may forget what came before a NaN.
      const Interval top = all.real(i);
      if (top.may_be_nan)
        all.set(i, Interval{-infinity, std::max(top.high, -info(dtype()).format.max), true});
    }
  }

  void compare_integers(Intervals& all) const {
    for (int64_t i = 0; i < size(); ++i) all.set(i, IntegerRange::point(lowest_integer(dtype())));
    stream_integers([&](const IntegerRange& term, int64_t place) {
      const IntegerRange top = all.integer(place);
      all.set(place, IntegerRange{std::max(top.low, term.low), std::max(top.high, term.high)});
    });
  }
};

Lazy integer_sum(const std::vector<Summand>& terms) {
  std::vector<bool> negated;
  for (const Summand& term : terms) negated.push_back(term.negated);
  const DType dtype = terms[0].value->dtype();
  return map_each(dtype, values_of(terms),
                  [negated, type = IntegerArithmetic(dtype)](TileOperands in, int64_t i) {
                    IntegerSum total;
                    for (size_t k = 0; k < in.size(); ++k) {
                      const IntegerRange term = in[k]->integer(i);
                      total.add(negated[k] ? IntegerRange{-term.high, -term.low} : term);
                    }
                    return total.result(type);
                  });
}

}  // namespace

Lazy sum(const std::vector<Summand>& terms, const Profile& profile) {
  if (is_integer(terms[0].value->dtype())) return integer_sum(terms);
  Shape shape;
  for (const Summand& term : terms) shape = broadcast_shapes(shape, term.value->shape());
  std::vector<Summand> chain;
  for (const auto& [value, negated] : terms) {
    value->note({.computed_with = true});
    for (const Summand& link : profile.reassociates ? value->summands() : std::vector<Summand>{{value}}) {
      chain.push_back({broadcast(link.value, shape), link.negated != negated});
    }
  }
  return std::make_shared<Chain>(chain, profile);
}

Lazy reduce_sum(const Lazy& x, const Ints& axes, const Profile& profile) {
  // Accumulators for a whole large result would take several times the memory of the tensors themselves.
  constexpr int64_t large = 256 * tile_size;
  constexpr int64_t few_terms = 32;
  const Shape shape = reduced_shape(x->shape(), axes);
  const int64_t size = element_count(shape);
  if (!is_float(x->dtype()) || size < large || x->size() == 0 || x->size() / size > few_terms)
    return std::make_shared<SumReduction>(x, axes, profile);
  const Ints strides = strides_of(x->shape());
  Ints offsets = {0};
  for (const int64_t axis : axes) {
    const Ints earlier = std::exchange(offsets, {});
    for (int64_t i = 0; i < x->shape()[axis]; ++i) {
      for (const int64_t offset : earlier) offsets.push_back(offset + (i * strides[axis]));
    }
  }
  std::vector<Lazy> terms;
  for (const int64_t offset : offsets) terms.push_back(view(x, shape, strides, offset));
  return std::make_shared<ShortSum>(terms, profile);
}

Lazy reduce_maximum(const Lazy& x, const Ints& axes) { return std::make_shared<MaximumReduction>(x, axes); }

Lazy mirrored(const Lazy& x) {
  if (is_float(x->dtype())) return negate(x);
  const Int128 pivot = lowest_integer(x->dtype()) + highest_integer(x->dtype());
  return map_each(x->dtype(), {x}, [pivot](TileOperands in, int64_t i) {
    const IntegerRange range = in[0]->integer(i);
    return IntegerRange{pivot - range.high, pivot - range.low};
  });
}

Lazy reduce_minimum(const Lazy& x, const Ints& axes) { return mirrored(reduce_maximum(mirrored(x), axes)); }

Shape reduced_shape(Shape shape, const Ints& axes) {
  for (const int64_t axis : axes) shape[axis] = 1;
  return shape;
}

}  // namespace opsmith
