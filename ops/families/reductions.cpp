#include <algorithm>

#include "numerics/movement.h"
#include "numerics/sums.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

/// No axes means all of them, unless noop_with_empty_axes says none.
Ints reduced_axes(const Call& call) {
  const Ints axes = call.axes(call.rank());
  return axes.empty() && !call.flag("noop_with_empty_axes") ? first_integers(call.rank()) : axes;
}

int64_t reduced_count(const Call& call) {
  int64_t count = 1;
  for (const int64_t axis : reduced_axes(call)) count *= call.shape()[axis];
  return count;
}

void draw_reduction(Draw& draw) {
  const int64_t rank = std::ssize(draw.operand(0, {.axes = "axes", .share = 2}));
  // An empty list can be written only as an operand.
  const int64_t fewest = draw.has("noop_with_empty_axes") && draw.choices().chance(0.1) ? 0 : 1;
  if (draw.sets("axes", rank >= fewest ? 0.85 : 0))
    draw.axes(rank, draw.choices().between(fewest, std::max(rank * fewest, fewest)));
  draw.flag("keepdims");
  draw.flag("noop_with_empty_axes", 0.25);
}

Types reduction_type(const Call& call) {
  const Ints axes = reduced_axes(call);
  if (call.flag("keepdims")) return TensorType{call.dtype(), reduced_shape(call.shape(), axes)};
  TensorType type{call.dtype(), {}};
  for (int64_t axis = 0; axis < call.rank(); ++axis) {
    if (!std::ranges::contains(axes, axis)) type.shape.push_back(call.shape()[axis]);
  }
  return type;
}

Operator reduction(Operator op) {
  op.attribute_aliases = {{"axis", "axes"}, {"keep_dims", "keepdims"}};
  op.draw = draw_reduction;
  op.infer = reduction_type;
  return op;
}

auto extreme(Lazy (*reduce)(const Lazy&, const Ints&)) {
  return [reduce](const Evaluation& x) { return reshaped(reduce(x[0], reduced_axes(x)), x.result().shape); };
}

}  // namespace

std::vector<Operator> reductions() {
  return {
      reduction({.name = "ReduceSum",
                 .domain = keeps_sign,
                 .reference =
                     [](const Evaluation& x) {
                       return reshaped(reduce_sum(x[0], reduced_axes(x), x.profile()), x.result().shape);
                     },
                 .terms = reduced_count}),
      reduction({.name = "ReduceMax", .domain = keeps_values, .reference = extreme(reduce_maximum)}),
      reduction({.name = "ReduceMin", .domain = keeps_values, .reference = extreme(reduce_minimum)}),
  };
}

}  // namespace opsmith::families
