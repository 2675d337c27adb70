#include <algorithm>

#include "numerics/elementwise.h"
#include "numerics/leaf.h"
#include "numerics/movement.h"
#include "numerics/scans.h"
#include "numerics/sums.h"
#include "ops/geometry.h"
#include "ops/latitude.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

int64_t count_along(const Shape& shape, const Ints& axes) {
  int64_t count = 1;
  for (const int64_t axis : axes) count *= shape[axis];
  return count;
}

int64_t reduced_count(const Call& call) { return count_along(call.shape(), reduced_axes(call)); }

/// Settles the attributes for an operand of this shape, and gives the axes that are reduced.
Ints draw_axes(Draw& draw, const Shape& shape) {
  const int64_t rank = std::ssize(shape);
  // An empty list can be written only as an operand.
  const int64_t fewest = draw.has("noop_with_empty_axes") && draw.choices().chance(0.1) ? 0 : 1;
  Ints axes;
  if (draw.sets("axes", rank >= fewest ? 0.85 : 0))
    axes = draw.axes(rank, draw.choices().between(fewest, std::max(rank * fewest, fewest)));
  draw.flag("keepdims");
  return !draw.flag("noop_with_empty_axes", 0.25) && axes.empty() ? first_integers(rank) : axes;
}

void draw_reduction(Draw& draw) { draw_axes(draw, draw.operand(0, {.axes = "axes", .share = 2})); }

/// Settles the operand again, at times empty along an axis that is not among `axes`.
void draw_emptiness(Draw& draw, Shape shape, const Ints& axes) {
  if (shape.empty() || !draw.choices().chance(0.08)) return;
  const int64_t axis = draw.choices().between(0, std::ssize(shape) - 1);
  if (!std::ranges::contains(axes, axis)) shape[axis] = 0;
  draw.operand_shaped(0, shape);
}

void draw_mean(Draw& draw) {
  const Shape shape = draw.operand(0, {.may_be_empty = false, .axes = "axes", .share = 2});
  draw_emptiness(draw, shape, draw_axes(draw, shape));
}

/// An integer has no logarithm of an empty sum, and that of one exponential may be truncated either way.
void draw_logarithm(Draw& draw) {
  const Shape* const wished = draw.wished_shape(0);
  const Shape shape = wished != nullptr ? *wished : draw.shape({.axes = "axes", .share = 2});
  if (count_along(shape, draw_axes(draw, shape)) < 2)
    draw.dtype(0, {DType::float16, DType::bfloat16, DType::float32, DType::float64});
  draw.operand_shaped(0, shape);
}

Shape shape_after(const Call& call, const Ints& axes) {
  if (call.flag("keepdims")) return reduced_shape(call.shape(), axes);
  Shape shape;
  for (int64_t axis = 0; axis < call.rank(); ++axis) {
    if (!std::ranges::contains(axes, axis)) shape.push_back(call.shape()[axis]);
  }
  return shape;
}

Operator reduction(Operator op) {
  op.attribute_aliases = {{"axis", "axes"}, {"keep_dims", "keepdims"}};
  if (!op.draw) op.draw = draw_reduction;
  op.infer = [](const Call& call) { return TensorType{call.dtype(), shape_after(call, reduced_axes(call))}; };
  return op;
}

auto extreme(Lazy (*reduce)(const Lazy&, const Ints&)) {
  return [reduce](const Evaluation& x) { return reshaped(reduce(x[0], reduced_axes(x)), x.result().shape); };
}

auto in_any_order(Lazy (*reduce)(const Lazy&, const Ints&, const Profile&)) {
  return [reduce](const Evaluation& x) {
    return reshaped(reduce(x[0], reduced_axes(x), x.profile()), x.result().shape);
  };
}

/// A long product stays in range only if its factors are near 1.
Domain factor_domain(DType dtype, int64_t count, const Domain& result) {
  if (count <= 3) return result.low < 0 ? Domain{.nonzero = result.nonzero} : positive;
  const double reach = count <= 12 ? 2 : 1;
  if (is_integer(dtype)) return {.low = result.low < 0 ? -reach : 1, .high = reach, .nonzero = true};
  if (count <= 12) return {.low = result.low < 0 ? -reach : 0, .high = reach, .nonzero = true};
  const double spread = 6 / static_cast<double>(count);
  return {.low = 1 - spread, .high = 1 + spread};
}

Term total(const Expansion& x, const Term& terms) { return reduce_over("ReduceSum", terms, reduced_axes(x)); }

/// The sum of `term(x)` over integers, as float64. An unsigned one may have wrapped on the way, or not.
Term real_total(const Expansion& x, Term (*term)(const Term&)) {
  return either(x, cast(total(x, term(x[0])), DType::float64),
                [&] { return total(x, term(cast(x[0], DType::float64))); });
}

Term itself(const Term& x) { return x; }
Term square(const Term& x) { return x * x; }

Terms mean(const Expansion& x) {
  const auto count = static_cast<double>(reduced_count(x));
  if (count == 0) return undefined(x, total(x, x[0]));
  if (is_float(x.dtype())) {
    const Term sum = total(x, cast(x[0], working_type(x, x.dtype())));
    return count == 1 ? x[0] : narrowed(x, sum / coefficient(sum, count), x.dtype());
  }
  const Term sum = total(x, x[0]);
  const auto real_sum = [&] { return total(x, cast(x[0], DType::float64)); };
  const auto wraps = [&] {
    const Term real = real_sum();
    return real > real.scalar(static_cast<double>(highest_integer(x.dtype())) * (1 - 0x1p-40));
  };
  return either_where(x, sum / sum.scalar(count), wraps, [&] {
    const Term real = real_sum();
    return cast(real / real.scalar(count), x.dtype());
  });
}

Terms euclidean_norm(const Expansion& x) {
  const auto root = [](const Term& sum) { return node("Sqrt", {sum}); };
  // The function body takes the root in float32, whatever the type.
  const auto norm = [&](const Term& sum, DType dtype) {
    const Term usual = cast(root(sum), dtype);
    if (sum.dtype() != DType::float64) return usual;
    return either(x, usual, [&] { return cast(root(cast(sum, DType::float32)), dtype); });
  };
  if (is_float(x.dtype()))
    return stepwise(x, x[0], [&](const Term& data) { return norm(total(x, square(data)), data.dtype()); });
  // Half more truncates to the same integer, and keeps the root of a square from falling short of it.
  const Term sum = real_total(x, square);
  return norm(sum + sum.scalar(0.5), x.dtype());
}

Terms log_sum(const Expansion& x) {
  if (is_integer(x.dtype())) return cast(node("Log", {real_total(x, itself)}), x.dtype());
  return stepwise(x, x[0], [&](const Term& data) { return node("Log", {total(x, data)}); });
}

Terms log_sum_exp(const Expansion& x) {
  const auto plain = [&](const Term& data) { return node("Log", {total(x, node("Exp", {data}))}); };
  const Term data = cast(x[0], is_float(x.dtype()) ? working_type(x, x.dtype()) : DType::float64);
  const Term top = reduce_over("ReduceMax", data, reduced_axes(x));
  const auto top_below = [&](double size) { return node("Abs", {top}) < top.scalar(size); };
  const Term shift = where(top_below(infinity), top, top.scalar(0));
  Term y = plain(data - shift) + shift;
  // The function body does without the shift, in float64. So may a narrower type, while it has the range.
  y = either(x, y, [&] { return cast(plain(cast(data, DType::float64)), data.dtype()); });
  if (data.dtype() == DType::float32)
    y = either_where(x, y, [&] { return top_below(64); }, [&] { return plain(data); });
  return narrowed(x, y, x.dtype());
}

Lazy reversed(const Lazy& x, int64_t axis) {
  const int64_t extent = x->shape()[axis];
  return spliced({x}, axis, {{0, {extent - 1, extent, -1}}});
}

int64_t axis_of(const Call& call) { return call.axis(call.rank()); }
int64_t axis_extent(const Call& call) { return call.shape()[axis_of(call)]; }

/// `ordered` turns the wanted extreme into the maximum.
Operator position_of_extreme(const char* name, Lazy (*ordered)(const Lazy&)) {
  return {
      .name = name,
      .attribute_aliases = {{"keep_dims", "keepdims"}},
      .draw =
          [](Draw& draw) {
            const Shape shape = draw.operand(0, {.min_rank = 1, .may_be_empty = false, .axes = "axis"});
            draw_emptiness(draw, shape, {draw.axis(std::ssize(shape))});
            draw.flag("keepdims");
            draw.flag("select_last_index");
          },
      .infer =
          [](const Call& call) {
            const TensorType type{DType::int64, shape_after(call, {axis_of(call)})};
            require(axis_extent(call) > 0 || type.size() == 0, "axis {} of {} has no element to choose",
                    axis_of(call), call.shape());
            return type;
          },
      .reference =
          [ordered](const Evaluation& x) {
            const int64_t axis = axis_of(x);
            if (!x.flag("select_last_index"))
              return reshaped(first_maximum(ordered(x[0]), axis), x.result().shape);
            const Lazy last = scalar(DType::int64, static_cast<double>(axis_extent(x) - 1));
            const Lazy from_back = first_maximum(reversed(ordered(x[0]), axis), axis);
            return reshaped(sum({{last}, {from_back, true}}, x.profile()), x.result().shape);
          },
  };
}

Operator cumulative(Operator op, Lazy (*running)(const Lazy&, int64_t, const Profile&), double neutral) {
  op.scalar_operands = {"axis"};
  op.draw = [](Draw& draw) {
    draw.axis(std::ssize(draw.operand(0, {.min_rank = 1, .axes = "axis"})));
    draw.flag("exclusive");
    draw.flag("reverse");
  };
  op.infer = [](const Call& call) {
    require(call.type(1).size() == 1, "'axis' must be a scalar, not of shape {}", call.shape(1));
    axis_of(call);
    return call.type(0);
  };
  op.reference = [running, neutral](const Evaluation& x) {
    const int64_t axis = axis_of(x);
    const auto directed = [&](const Lazy& line) { return x.flag("reverse") ? reversed(line, axis) : line; };
    Lazy terms = directed(x[0]);
    if (x.flag("exclusive")) terms = padded(terms, axis, 1, -1, scalar(x.dtype(), neutral));
    return directed(running(terms, axis, x.profile()));
  };
  op.terms = axis_extent;
  return op;
}

}  // namespace

std::vector<Operator> reductions() {
  const DomainRule keeps_away_from_zero = [](const Call&, size_t, const Domain& result) {
    return Domain{.nonzero = result.nonzero};
  };
  return {
      reduction({.name = "ReduceSum",
                 .domain = keeps_sign,
                 .reference = in_any_order(reduce_sum),
                 .terms = reduced_count}),
      reduction(
          {.name = "ReduceProd",
           .domain = [](const Call& call, size_t,
                        const Domain& y) { return factor_domain(call.dtype(), reduced_count(call), y); },
           .reference = in_any_order(reduce_product),
           .terms = reduced_count}),
      reduction({.name = "ReduceMax", .domain = keeps_values, .reference = extreme(reduce_maximum)}),
      reduction({.name = "ReduceMin", .domain = keeps_values, .reference = extreme(reduce_minimum)}),
      reduction({.name = "ReduceMean", .draw = draw_mean, .domain = keeps_values, .decomposition = mean}),
      reduction({.name = "ReduceL1",
                 .domain = keeps_away_from_zero,
                 .decomposition = [](const Expansion& x) { return total(x, node("Abs", {x[0]})); }}),
      reduction({.name = "ReduceL2", .domain = keeps_away_from_zero, .decomposition = euclidean_norm}),
      reduction({.name = "ReduceSumSquare",
                 .domain = keeps_away_from_zero,
                 .decomposition =
                     [](const Expansion& x) {
                       return stepwise(x, x[0], [&](const Term& data) { return total(x, square(data)); });
                     }}),
      reduction({.name = "ReduceLogSum",
                 .draw = draw_logarithm,
                 .domain = always(positive),
                 .decomposition = log_sum}),
      reduction({.name = "ReduceLogSumExp",
                 .draw = draw_logarithm,
                 .domain = [](const Call& call, size_t,
                              const Domain&) { return is_float(call.dtype()) ? Domain{} : Domain{-7, 11}; },
                 .decomposition = log_sum_exp}),
      position_of_extreme("ArgMax", [](const Lazy& x) { return x; }),
      position_of_extreme("ArgMin", mirrored),
      cumulative({.name = "CumSum", .domain = keeps_sign}, running_sum, 0),
      cumulative(
          {.name = "CumProd",
           .domain = [](const Call& call, size_t,
                        const Domain& y) { return factor_domain(call.dtype(), axis_extent(call), y); }},
          running_product, 1),
  };
}

}  // namespace opsmith::families
