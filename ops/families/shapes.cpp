// Operators that change a shape and leave the elements in their order, and those that read a shape.
#include <algorithm>

#include "numerics/leaf.h"
#include "numerics/movement.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

Operator reshaping(Operator op, Shape (*shape_rule)(const Call&)) {
  op.domain = [](const Call&, size_t operand, const Domain& result) {
    return operand == 0 ? result : Domain{};
  };
  op.infer = [shape_rule](const Call& call) { return TensorType{call.dtype(), shape_rule(call)}; };
  op.reference = [](const Evaluation& x) { return reshaped(x[0], x.result().shape); };
  return op;
}

/// A shape of the same size: the prime factors dealt out afresh.
Shape redealt(const Shape& shape, Choices& choices) {
  int64_t size = element_count(shape);
  Shape dealt(choices.between(size == 1 ? 0 : 1, 5), 1);
  const auto deal = [&](int64_t factor) { dealt[choices.below(dealt.size())] *= factor; };
  for (int64_t factor = 2; factor * factor <= size; ++factor) {
    for (; size % factor == 0; size /= factor) deal(factor);
  }
  if (size != 1) deal(size);
  return dealt;
}

void draw_reshape(Draw& draw) {
  Choices& choices = draw.choices();
  if (const Attribute* wished = draw.wished("shape")) {
    // The operand must fit what the user asked for: its zeros copy extents, and its -1 takes any.
    Shape fitting = std::get<Ints>(convert(*wished, AttributeKind::integers));
    const bool copies = std::ranges::contains(fitting, 0);
    const Attribute* const allowzero = draw.wished("allowzero");
    const bool literal = allowzero != nullptr && *allowzero != Attribute(int64_t{0});
    for (int64_t& extent : fitting)
      extent = extent < 0 || (extent == 0 && !literal) ? draw.extent(16) : extent;
    validate(fitting);
    draw.operand_shaped(0, copies ? fitting : redealt(fitting, choices));
    draw.integers("shape", {});
    return;
  }
  const Shape from = draw.operand(0);
  const bool is_empty = element_count(from) == 0;
  const bool literal_zeros = draw.flag("allowzero", is_empty ? 0.7 : 0.2);
  Shape to = is_empty && !literal_zeros ? from : redealt(from, choices);
  if (!is_empty && !to.empty() && choices.chance(0.4)) to[choices.below(to.size())] = -1;
  for (size_t axis = 0; axis < std::min(from.size(), to.size()); ++axis) {
    if (!literal_zeros && to[axis] == from[axis] && choices.chance(0.5)) to[axis] = 0;
  }
  draw.integers("shape", to);
}

Shape reshape_shape(const Call& call) {
  const Ints written = call.integers("shape");
  Shape shape = written;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] != 0 || call.flag("allowzero")) continue;
    require(axis < call.rank(), "the 0 in shape {} has no extent of {} to copy", written, call.shape());
    shape[axis] = call.shape()[axis];
  }
  require(std::ranges::count(shape, -1) <= 1, "shape {} has more than one -1", written);
  const auto free = std::ranges::find(shape, -1);
  if (free != shape.end()) *free = 1;
  validate(shape);
  if (free != shape.end()) {
    require(element_count(shape) > 0, "the -1 in shape {} could be anything beside an extent of 0", written);
    *free = call.type(0).size() / element_count(shape);
  }
  require(element_count(shape) == call.type(0).size(), "{} has {} elements, which shape {} does not hold",
          call.shape(), call.type(0).size(), written);
  return shape;
}

void draw_squeeze(Draw& draw) {
  Shape shape = draw.shape({.axes = "axes"});
  if (draw.wished_shape(0) == nullptr) {
    const int64_t count = draw.choices().between(1, 2);
    const Ints axes = !shape.empty() && draw.sets("axes", 0.7) ? draw.axes(std::ssize(shape), count) : Ints{};
    for (const int64_t axis : axes) shape[axis] = 1;
    draw.operand_shaped(0, shape);
    return;
  }
  shape = draw.operand(0);
  Ints units;
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    if (shape[axis] == 1 && draw.choices().chance(0.7)) units.push_back(axis);
  }
  if (draw.sets("axes", units.empty() ? 0 : 0.7)) draw.integers("axes", units);
}

Shape squeeze_shape(const Call& call) {
  const Ints axes = call.axes(call.rank());
  Shape shape;
  for (int64_t axis = 0; axis < call.rank(); ++axis) {
    const int64_t extent = call.shape()[axis];
    const bool squeezed = call.has("axes") ? std::ranges::contains(axes, axis) : extent == 1;
    require(!squeezed || extent == 1, "axis {} of {} is not 1", axis, call.shape());
    if (!squeezed) shape.push_back(extent);
  }
  return shape;
}

void draw_unsqueeze(Draw& draw) {
  const int64_t count =
      draw.wished("axes") != nullptr ? draw.wished_length("axes") : draw.choices().between(1, 3);
  draw.axes(std::ssize(draw.operand(0, {.max_rank = 4, .axes = "axes"})) + count, count);
}

Shape unsqueeze_shape(const Call& call) {
  Ints axes = call.axes(call.rank() + std::ssize(call.integers("axes")));
  std::ranges::sort(axes);
  Shape shape = call.shape();
  for (const int64_t axis : axes) shape.insert(shape.begin() + axis, 1);
  return shape;
}

void draw_flatten(Draw& draw) {
  const int64_t rank = std::ssize(draw.operand(0, {.axes = "axis"}));
  draw.integer("axis", draw.choices().between(-rank, rank));
}

Shape flatten_shape(const Call& call) {
  const int64_t axis = call.integer("axis") == call.rank() ? call.rank() : call.axis(call.rank());
  const std::span shape(call.shape());
  return {element_count(shape.first(axis)), element_count(shape.subspan(axis))};
}

/// The extents from `start` to `end`, which are clamped.
Ints extents_of(const Call& call) {
  const auto bound = [&](const char* name, int64_t fallback) {
    const int64_t axis = call.integer(name, fallback);
    return call.shape().begin() + std::clamp<int64_t>(axis < 0 ? axis + call.rank() : axis, 0, call.rank());
  };
  return {bound("start", 0), std::max(bound("start", 0), bound("end", call.rank()))};
}

Operator shape() {
  return {
      .name = "Shape",
      .draw =
          [](Draw& draw) {
            const int64_t beyond = std::ssize(draw.operand(0)) + 1;
            for (const char* bound : {"start", "end"}) {
              if (draw.sets(bound)) draw.integer(bound, draw.choices().between(-beyond, beyond));
            }
          },
      .infer = [](const Call& call) { return TensorType{DType::int64, {std::ssize(extents_of(call))}}; },
      .reference =
          [](const Evaluation& x) { return exactly(Tensor::of_integers(x.result(), extents_of(x))); },
      .decomposition =
          [](const Expansion& x) { return x.constant(Tensor::of_integers(x.result(), extents_of(x))); },
  };
}

}  // namespace

std::vector<Operator> shapes() {
  return {
      reshaping({.name = "Identity", .draw = draw_unary}, [](const Call& call) { return call.shape(); }),
      reshaping({.name = "Reshape", .draw = draw_reshape}, reshape_shape),
      reshaping({.name = "Squeeze", .attribute_aliases = {{"axis", "axes"}}, .draw = draw_squeeze},
                squeeze_shape),
      reshaping({.name = "Unsqueeze",
                 .aliases = {"ExpandDims"},
                 .attribute_aliases = {{"axis", "axes"}},
                 .draw = draw_unsqueeze},
                unsqueeze_shape),
      reshaping({.name = "Flatten", .draw = draw_flatten}, flatten_shape),
      shape(),
      {.name = "Size",
       .draw = draw_unary,
       .infer = [](const Call&) { return TensorType{DType::int64, {}}; },
       .reference =
           [](const Evaluation& x) {
             return exactly(Tensor::of_integers(x.result(), Ints{x.type(0).size()}));
           },
       .decomposition =
           [](const Expansion& x) {
             return x.constant(Tensor::of_integers(x.result(), Ints{x.type(0).size()}));
           }},
  };
}

}  // namespace opsmith::families
