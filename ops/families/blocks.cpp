// Operators that cut, repeat or reorder blocks of a tensor.
#include <algorithm>

#include "numerics/elementwise.h"
#include "numerics/movement.h"
#include "numerics/positions.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

/// Parts of one size, but for a smaller last one.
Ints even_parts(int64_t extent, int64_t count) {
  Ints parts(count, (extent + count - 1) / count);
  parts.back() = extent - (parts.back() * (count - 1));
  return parts;
}

Ints parts_of(const Call& call) {
  const int64_t extent = call.shape()[call.axis(call.rank())];
  const auto count = static_cast<int64_t>(call.result_count());
  require(count > 0, "it needs a result");
  require(call.opset() < 18 || call.has("split") != call.has("num_outputs"),
          "it needs either 'split' or 'num_outputs'");
  require(call.integer("num_outputs", count) == count, "num_outputs must be {}, the number of results",
          count);
  require(call.has("split") || call.has("num_outputs") || extent % count == 0,
          "{} elements do not make {} equal parts", extent, count);
  const Ints parts = call.integers("split", even_parts(extent, count));
  Int128 total = 0;
  for (const int64_t part : parts) total += part;
  require(std::ssize(parts) == count && total == extent && std::ranges::min(parts) >= 0,
          "{} does not split {} elements among {} results", parts, extent, count);
  return parts;
}

void draw_split(Draw& draw) {
  Choices& choices = draw.choices();
  Shape shape = draw.operand(0, {.min_rank = 1, .axes = "axis", .share = 1.5});
  const int64_t axis = draw.axis(std::ssize(shape));
  int64_t count = choices.pick<int64_t>({1, 2, 2, 2, 3, 3, 4, 9});
  if (draw.wished("num_outputs") == nullptr && draw.sets("split")) {
    Ints parts(count);
    int64_t left = shape[axis];
    for (int64_t& part : parts) left -= part = std::min(left, draw.extent(2 * shape[axis] / count));
    parts.back() += left;
    choices.shuffle(parts);
    parts = draw.integers("split", parts);
    count = std::ssize(parts);
    shape[axis] = 0;
    for (const int64_t part : parts) shape[axis] += std::clamp<int64_t>(part, 0, max_elements);
  } else if (draw.has("num_outputs")) {
    // Whether the last part may be empty is left unsaid.
    while (count > 1 && even_parts(shape[axis], count).back() <= 0) --count;
    count = draw.integer("num_outputs", count);
    require(count > 0 && count <= 4096, "num_outputs {} is not between 1 and 4096", count);
    if (count > 1 && even_parts(shape[axis], count).back() <= 0) shape[axis] = count;
  } else {
    shape[axis] = even_parts(shape[axis], count).front() * count;
  }
  draw.operand_shaped(0, shape);
  draw.results(count);
}

Operator split() {
  return {
      .name = "Split",
      .draw = draw_split,
      .domain = keeps_values,
      .infer =
          [](const Call& call) {
            Types types;
            for (const int64_t part : parts_of(call))
              types.emplace_back(call.type(0)).shape[call.axis(call.rank())] = part;
            return types;
          },
      .decomposition =
          [](const Expansion& x) {
            Terms results;
            for (int64_t start = 0; const int64_t part : parts_of(x)) {
              results.push_back(slice(x[0], x.axis(x.rank()), start, start + part));
              start += part;
            }
            return results;
          },
  };
}

Operator tile() {
  return {
      .name = "Tile",
      .attribute_aliases = {{"multiples", "repeats"}},
      .draw =
          [](Draw& draw) {
            const int64_t rank = draw.wished_length("repeats");
            Ints repeats = draw.operand(0, {std::max<int64_t>(rank, 0), rank < 0 ? 5 : rank, true, {}, 0.2});
            for (int64_t left = 40; int64_t& count : repeats)
              left /= count = draw.extent(std::min<int64_t>(left, 9));
            if (!repeats.empty() && draw.choices().chance(0.03)) repeats[0] = 0;
            draw.choices().shuffle(repeats);
            draw.integers("repeats", repeats);
          },
      .domain = keeps_values,
      .infer =
          [](const Call& call) {
            require(call.shape(1) == Shape{call.rank()}, "repeats must hold one count for each axis of {}",
                    call.shape());
            TensorType type{call.dtype(), call.integers("repeats")};
            for (size_t axis = 0; int64_t& extent : type.shape) {
              validate({extent, call.shape()[axis]});
              extent *= call.shape()[axis++];
            }
            return type;
          },
      .reference =
          [](const Evaluation& x) {
            const Ints own_strides = strides_of(x.shape());
            Shape shape;
            Ints strides;
            for (size_t axis = 0; const int64_t count : x.integers("repeats")) {
              shape.insert(shape.end(), {count, x.shape()[axis]});
              strides.insert(strides.end(), {0, own_strides[axis++]});
            }
            return reshaped(view(x[0], shape, strides), x.result().shape);
          },
      .decomposition =
          [](const Expansion& x) {
            Shape once;
            Shape repeated;
            for (size_t axis = 0; const int64_t count : x.integers("repeats")) {
              once.insert(once.end(), {1, x.shape()[axis]});
              repeated.insert(repeated.end(), {count, x.shape()[axis++]});
            }
            return expand(reshape(x[0], once), repeated);
          },
  };
}

int64_t checked_block(int64_t block) {
  require(block > 0 && block <= (1 << 20), "blocksize {} is not between 1 and 2^20", block);
  return block;
}

/// Draws an image whose extents are multiples of the block size's `powers`.
void draw_blocks(Draw& draw, const Ints& powers) {
  const int64_t block =
      checked_block(draw.integer("blocksize", draw.choices().pick<int64_t>({1, 2, 2, 3, 4})));
  Shape shape = draw.shape({.min_rank = 4, .max_rank = 4, .share = 1 / static_cast<double>(block * block)});
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    for (int64_t i = 0; i < powers[axis]; ++i) shape[axis] *= block;
  }
  draw.operand_shaped(0, shape);
}

/// The block size and the four extents.
std::array<int64_t, 5> image_of(const Call& call) {
  require_rank(call, 0, 4, 4);
  const Shape& shape = call.shape();
  return {checked_block(call.integer("blocksize")), shape[0], shape[1], shape[2], shape[3]};
}

Operator depth_to_space() {
  return {
      .name = "DepthToSpace",
      .draw =
          [](Draw& draw) {
            draw_blocks(draw, {0, 2, 0, 0});
            draw.text("mode", draw.choices().pick({"DCR", "CRD"}));
          },
      .domain = keeps_values,
      .infer =
          [](const Call& call) {
            const auto [b, n, c, h, w] = image_of(call);
            require(call.text("mode") == "DCR" || call.text("mode") == "CRD", "mode '{}' is not DCR or CRD",
                    call.text("mode"));
            require(c % (b * b) == 0, "{} channels do not make blocks of {} by {}", c, b, b);
            return TensorType{call.dtype(), {n, c / (b * b), h * b, w * b}};
          },
      .decomposition =
          [](const Expansion& x) {
            const auto [b, n, c, h, w] = image_of(x);
            if (x.text("mode") == "DCR")
              return transpose(reshape(x[0], {n, b, b, c / (b * b), h, w}), {0, 3, 4, 1, 5, 2});
            return transpose(reshape(x[0], {n, c / (b * b), b, b, h, w}), {0, 1, 4, 2, 5, 3});
          },
  };
}

Operator space_to_depth() {
  return {
      .name = "SpaceToDepth",
      .draw = [](Draw& draw) { draw_blocks(draw, {0, 0, 1, 1}); },
      .domain = keeps_values,
      .infer =
          [](const Call& call) {
            const auto [b, n, c, h, w] = image_of(call);
            require(h % b == 0 && w % b == 0, "{} by {} pixels do not make blocks of {} by {}", h, w, b, b);
            validate({c, b, b});
            return TensorType{call.dtype(), {n, c * b * b, h / b, w / b}};
          },
      .decomposition =
          [](const Expansion& x) {
            const auto [b, n, c, h, w] = image_of(x);
            return transpose(reshape(x[0], {n, c, h / b, b, w / b, b}), {0, 3, 5, 1, 2, 4});
          },
  };
}

void draw_center_crop_pad(Draw& draw) {
  int64_t count = std::max(draw.wished_length("shape"), draw.wished_length("axes"));
  const bool by_axes = draw.sets("axes");
  const Shape shape =
      draw.operand(0, {std::max<int64_t>(count, 1), count > 0 && !by_axes ? count : 4, true, "axes"});
  const int64_t rank = std::ssize(shape);
  if (count < 0) count = draw.choices().between(1, rank);
  Shape window = by_axes ? draw.axes(rank, count) : first_integers(rank);
  for (int64_t& extent : window) extent = draw.extent(shape[extent] + (shape[extent] / 2) + 3);
  draw.integers("shape", window);
}

Operator center_crop_pad() {
  return {
      .name = "CenterCropPad",
      .draw = draw_center_crop_pad,
      .domain = keeps_values,
      .infer =
          [](const Call& call) {
            const Ints axes = call.has("axes") ? call.axes(call.rank()) : first_integers(call.rank());
            require(call.shape(1) == Shape{std::ssize(axes)},
                    "shape must hold one extent for each of {} axes", axes.size());
            TensorType type = call.type(0);
            for (size_t i = 0; const int64_t extent : call.integers("shape")) type.shape[axes[i++]] = extent;
            return type;
          },
      .decomposition =
          [](const Expansion& x) {
            // Halving toward zero puts the odd element last, whether it is added or removed.
            Ints pads(2 * x.rank());
            for (int64_t axis = 0; axis < x.rank(); ++axis) {
              const int64_t growth = x.result().shape[axis] - x.shape()[axis];
              pads[axis] = growth / 2;
              pads[x.rank() + axis] = growth - (growth / 2);
            }
            return node("Pad", {x[0]}, {{"pads", pads}});
          },
  };
}

void draw_reverse_sequence(Draw& draw) {
  const Shape shape = draw.operand(0, {.min_rank = 2, .max_rank = 4});
  int64_t batch_axis = draw.choices().between(0, 1);
  if (draw.wished("time_axis") != nullptr) batch_axis = draw.integer("time_axis", 0) == 0 ? 1 : 0;
  batch_axis = draw.integer("batch_axis", batch_axis) == 0 ? 0 : 1;
  draw.integer("time_axis", 1 - batch_axis);
  draw.operand_shaped(1, {shape[batch_axis]});
}

Lazies reversed_sequences(const Evaluation& x) {
  const int64_t time_axis = x.integer("time_axis");
  const int64_t extent = x.shape()[time_axis];
  const Shape steps = {x.shape()[0], x.shape()[1]};
  Ints strides = strides_of(steps);
  const int64_t stride = std::exchange(strides[time_axis], 0);
  const Lazy lengths = view(x[1], steps, {time_axis, 1 - time_axis});
  const Lazy times =
      map_each(DType::int64, {coordinates(steps, time_axis), lengths}, [extent](TileOperands in, int64_t i) {
        const Int128 time = in[0]->integer(i).low;
        const IntegerRange length = in[1]->integer(i);
        if (!length.is_point() || length.low < 0 || length.low > extent)
          return IntegerRange::anything(DType::int64);
        return IntegerRange::point(time < length.low ? length.low - 1 - time : time);
      });
  return reshaped(taken(as_rows(x[0], 2), 0, advanced(offsets(steps, strides), times, extent, stride)),
                  x.shape());
}

Operator reverse_sequence() {
  return {
      .name = "ReverseSequence",
      .draw = draw_reverse_sequence,
      .domain =
          [](const Call& call, size_t operand, const Domain& result) {
            const auto extent = static_cast<double>(call.shape()[call.integer("time_axis")]);
            return operand == 0 ? result : Domain{.low = 0, .high = extent, .binding = true};
          },
      .infer =
          [](const Call& call) {
            require_rank(call, 0, 2);
            const Ints axes = {call.integer("batch_axis"), call.integer("time_axis")};
            require(std::ranges::is_permutation(axes, Ints{0, 1}),
                    "batch_axis and time_axis must be 0 and 1, in either order");
            require(call.shape(1) == Shape{call.shape()[axes[0]]},
                    "sequence_lens must have shape [{}], not {}", call.shape()[axes[0]], call.shape(1));
            return call.type(0);
          },
      .reference = reversed_sequences,
  };
}

}  // namespace

std::vector<Operator> blocks() {
  return {split(), tile(), depth_to_space(), space_to_depth(), center_crop_pad(), reverse_sequence()};
}

}  // namespace opsmith::families
