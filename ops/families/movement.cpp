// Operators that rearrange elements in ways that do not depend on any data.
#include "numerics/movement.h"

#include <algorithm>

#include "numerics/leaf.h"
#include "ops/geometry.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

Operator transpose() {
  return {
      .name = "Transpose",
      .draw =
          [](Draw& draw) {
            const int64_t rank = draw.wished_length("perm");
            Ints permutation = first_integers(
                std::ssize(rank < 0 ? draw.operand(0) : draw.operand_shaped(0, draw.shape({rank, rank}))));
            draw.choices().shuffle(permutation);
            if (draw.sets("perm", permutation.empty() ? 0 : 0.85)) draw.integers("perm", permutation);
          },
      .domain = keeps_values,
      .infer =
          [](const Call& call) {
            TensorType type{call.dtype(), {}};
            for (const int64_t axis : permutation_of(call)) type.shape.push_back(call.shape()[axis]);
            return type;
          },
      .reference = [](const Evaluation& x) { return transposed(x[0], permutation_of(x)); },
  };
}

Operator expand() {
  return {
      .name = "Expand",
      .aliases = {"BroadcastTo"},
      .draw =
          [](Draw& draw) {
            Shape full = draw.shape();
            if (const Shape* wished = draw.wished_shape(0)) {
              full = *wished;
              for (int64_t& extent : full) extent = extent == 1 ? draw.extent(8) : extent;
              if (draw.choices().chance(0.5)) full.insert(full.begin(), draw.extent(8));
            }
            const Shape given =
                draw.integers("shape", draw.choices().chance(0.7) ? full : draw.narrowed(full));
            draw.operand_shaped(0, draw.narrowed(draw.wished("shape") != nullptr ? given : full));
          },
      .domain = keeps_values,
      .infer =
          [](const Call& call) {
            return TensorType{call.dtype(), broadcast_shapes(call.shape(), call.integers("shape"))};
          },
      .reference = [](const Evaluation& x) { return broadcast(x[0], x.result().shape); },
  };
}

void draw_slice(Draw& draw) {
  Choices& choices = draw.choices();
  int64_t count = -1;
  for (const char* name : {"starts", "ends", "axes", "steps"})
    count = std::max(count, draw.wished_length(name));
  const Shape shape = draw.operand(0, {.min_rank = std::max<int64_t>(count, 1), .axes = "axes"});
  if (count < 0) count = choices.between(1, std::ssize(shape));
  const Ints axes = draw.sets("axes", 0.7) ? draw.axes(std::ssize(shape), count) : first_integers(count);
  Ints steps(axes.size(), 1);
  if (draw.sets("steps")) {
    for (int64_t& step : steps) step = choices.pick<int64_t>({1, 1, 2, 3, 7, -1, -1, -2, -5});
    steps = draw.integers("steps", steps);
    steps.resize(axes.size(), 1);
  }
  Ints starts;
  Ints ends;
  const auto farthest = static_cast<int64_t>(highest_integer(draw.dtype(1)));
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t extent = shape[axes[i]];
    const auto written = [&](int64_t index) {
      return index < extent && choices.chance(0.3) ? index - extent : index;
    };
    int64_t low = written(choices.between(0, extent / 2));
    int64_t high = written(choices.between(extent / 2, extent));
    if (choices.chance(0.25)) low = choices.pick({-extent - 1, -farthest - 1});
    if (choices.chance(0.25)) high = choices.pick({extent + 1, farthest});
    const bool forward = (steps[i] > 0) != choices.chance(0.03);
    starts.push_back(forward ? low : high);
    ends.push_back(forward ? high : low);
  }
  draw.integers("starts", starts);
  draw.integers("ends", ends);
}

Operator slice() {
  return {
      .name = "Slice",
      .draw = draw_slice,
      .domain = keeps_values,
      .infer =
          [](const Call& call) {
            TensorType type{call.dtype(), {}};
            for (const Run& slice : slices_of(call)) type.shape.push_back(slice.count);
            return type;
          },
      .reference =
          [](const Evaluation& x) {
            Ints strides = strides_of(x.shape());
            int64_t offset = 0;
            for (size_t axis = 0; const Run& slice : slices_of(x)) {
              offset += slice.start * strides[axis];
              strides[axis++] *= slice.step;
            }
            return view(x[0], x.result().shape, strides, offset);
          },
  };
}

Operator concat() {
  return {
      .name = "Concat",
      .draw =
          [](Draw& draw) {
            const size_t count = draw_operand_count(draw);
            Shape shape =
                draw.operand(0, {.min_rank = 1, .axes = "axis", .share = 2.0 / static_cast<double>(count)});
            int64_t axis = draw.choices().between(-std::ssize(shape), std::ssize(shape) - 1);
            for (size_t other = 1; other < draw.wished_shape_count(); ++other) {
              const auto differs = std::ranges::mismatch(shape, *draw.wished_shape(other)).in1;
              if (differs != shape.end()) axis = differs - shape.begin();
            }
            axis = normalize_axis(draw.integer("axis", axis), std::ssize(shape));
            const int64_t usual = shape[axis];
            for (size_t position = 1; position < count; ++position) {
              shape[axis] = draw.choices().chance(0.05) ? 0 : draw.extent(usual + 1);
              draw.operand_shaped(position, shape);
            }
          },
      .domain = keeps_values,
      .infer =
          [](const Call& call) {
            const int64_t axis = call.axis(call.rank());
            TensorType type = call.type(0);
            for (size_t operand = 1; operand < call.operand_count(); ++operand) {
              Shape expected = call.shape();
              if (call.rank(operand) == call.rank()) expected[axis] = call.shape(operand)[axis];
              require(call.shape(operand) == expected, "{} and {} may differ only along axis {}",
                      call.shape(), call.shape(operand), axis);
              type.shape[axis] += expected[axis];
            }
            return type;
          },
      .reference = [](const Evaluation& x) { return concatenated(x.operands(), x.axis(x.rank())); },
  };
}

Lazy padded_with_itself(const Lazy& x, int64_t axis, int64_t before, int64_t after, const std::string& mode) {
  std::vector<Piece> pieces;
  for (const Run& run : self_padding(x->shape()[axis], before, after, mode)) pieces.push_back({0, run});
  return spliced({x}, axis, std::move(pieces));
}

void draw_pad(Draw& draw) {
  Choices& choices = draw.choices();
  const bool may_wrap = draw.opset() >= 19;
  const std::string mode = draw.text("mode", choices.pick<std::string>({"constant", "constant", "reflect",
                                                                        "edge", may_wrap ? "wrap" : "edge"}));
  const int64_t count = draw.wished_length("pads") / 2;
  const bool by_axes = draw.sets("axes", count > 0 ? 0 : 0.3);
  if (by_axes) draw.dtype(3, {DType::int64});  // ONNX's shape inference reads no other.
  const ShapeLimits limits{std::max<int64_t>(count, 1), count > 0 && !by_axes ? count : 4, mode == "constant",
                           "axes", 0.3};
  const Shape shape = draw.operand(0, limits);
  const int64_t rank = std::ssize(shape);
  const Ints axes =
      by_axes ? draw.axes(rank, count > 0 ? count : choices.between(1, rank)) : first_integers(rank);
  Ints pads;
  for (size_t i = 0; i < 2 * axes.size(); ++i) {
    const int64_t extent = shape[axes[i % axes.size()]];
    const int64_t amount =
        choices.chance(0.1) ? -choices.between(0, std::max<int64_t>(extent - 1, 0) / 2) : draw.extent(4);
    pads.push_back(choices.chance(0.4) ? 0 : amount);
  }
  draw.integers("pads", pads);
  if (draw.includes(2, mode == "constant" ? 0.6 : 0)) draw.operand_shaped(2, {});
}

Operator pad() {
  return {
      .name = "Pad",
      .attribute_aliases = {{"value", "constant_value"}},
      .scalar_operands = {"constant_value"},
      .draw = draw_pad,
      .domain = keeps_values,
      .infer =
          [](const Call& call) {
            const std::string mode = call.text("mode");
            require(mode == "constant" || mode == "reflect" || mode == "edge" ||
                        (mode == "wrap" && call.opset() >= 19),
                    "mode '{}' is not constant, reflect, edge or, from opset 19, wrap", mode);
            require(!call.has(2) || call.type(2).size() == 1, "constant_value must be a scalar");
            TensorType type = call.type(0);
            for (size_t axis = 0; const auto& [before, after] : pads_of(call)) {
              int64_t& extent = type.shape[axis++];
              const int64_t kept = extent + std::min<int64_t>(before, 0) + std::min<int64_t>(after, 0);
              require(mode == "constant" || kept > 0 || (before <= 0 && after <= 0),
                      "mode {} has no elements to pad with", mode);
              extent += before + after;
            }
            return type;
          },
      .reference =
          [](const Evaluation& x) {
            const std::string mode = x.text("mode");
            const Lazy fill = x.has(2) ? x[2] : scalar(x.dtype(), 0);
            Lazy result = x[0];
            for (int64_t axis = 0; const auto& [before, after] : pads_of(x)) {
              const bool adds = before > 0 || after > 0;
              result = mode != "constant" && adds ? padded_with_itself(result, axis, before, after, mode)
                                                  : padded(result, axis, before, after, fill);
              ++axis;
            }
            return result;
          },
  };
}

}  // namespace

std::vector<Operator> movement() { return {transpose(), expand(), slice(), concat(), pad()}; }

}  // namespace opsmith::families
