// Operators whose elements follow from their positions: fills, ranges, diagonals and one-hot codes.
#include <algorithm>

#include "graph/minifloat.h"
#include "numerics/conversion.h"
#include "numerics/elementwise.h"
#include "numerics/leaf.h"
#include "numerics/movement.h"
#include "numerics/positions.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

DType draw_result_dtype(Draw& draw) { return draw.choices().pick(draw.signature().results[0].dtypes); }

Tensor fill_of(const Call& call) {
  return call.has("value") ? call.tensor("value") : Tensor({DType::float32, {1}});
}

Operator constant_of_shape() {
  return {
      .name = "ConstantOfShape",
      .attribute_aliases = {{"shape", "input"}},
      .draw =
          [](Draw& draw) {
            const Shape* const wished = draw.wished_shape(0);
            const int64_t rank = wished != nullptr ? std::min<int64_t>(element_count(*wished), max_rank) : -1;
            const Shape shape = rank < 0 ? draw.shape({.share = 3}) : draw.shape({rank, rank});
            draw.fixed(0, Tensor::of_integers({DType::int64, {std::ssize(shape)}}, shape), 0.5);
            if (!draw.sets("value", 0.9)) return;
            const Tensor value({draw_result_dtype(draw), {1}});
            if (is_float(value.dtype())) {
              value.set_real(0, (12 * draw.choices().fraction()) - 6);
            } else {
              value.set_integer(0,
                                draw.choices().bits() % (value.dtype() == DType::boolean ? 2 : UINT64_MAX));
            }
            draw.parameter("value", value);
          },
      .infer =
          [](const Call& call) {
            require_rank(call, 0, 1, 1);
            require(fill_of(call).size() == 1, "value must have one element, not shape {}",
                    fill_of(call).shape());
            return TensorType{fill_of(call).dtype(), call.integers("input")};
          },
      .reference =
          [](const Evaluation& x) {
            return broadcast(reshaped(given(fill_of(x), x.profile()), {}), x.result().shape);
          },
      .decomposition =
          [](const Expansion& x) { return expand(reshape(x.constant(fill_of(x)), {}), x.result().shape); },
  };
}

void draw_range(Draw& draw) {
  Choices& choices = draw.choices();
  const DType dtype = draw.dtype();
  const auto settle = [&](size_t position, double value) {
    return draw.fixed(position, Tensor::filled({dtype, {}}, value), 0.7).real(0);
  };
  // A 16-bit type must tell the limit from the elements beside it.
  const bool is_short = info(dtype).bits == 16;
  const int64_t count = choices.chance(0.05) ? 0 : draw.extent(is_short ? 16 : draw.elements());
  const bool is_whole = !is_float(dtype) || choices.chance(0.4);
  const auto number = [&](int64_t low, int64_t high) {
    return static_cast<double>(choices.between(low, high)) + (is_whole ? 0 : choices.fraction());
  };
  const bool is_far = dtype == DType::int64 && choices.chance(0.2);
  const double start = settle(0, number(-9, 9) + (is_far ? 0x1p40 : 0));
  const double size = number(1, 5) / (is_whole ? 1 : 2);
  const double delta = settle(2, choices.chance(0.3) ? -size : size);
  // Well away from an element, unless the arithmetic is exact.
  const double steps = static_cast<double>(count) - (is_whole && choices.chance(0.5) ? 0 : 0.5);
  settle(1, std::clamp(start + (steps * delta), -0x1p62, 0x1p62));
  if (is_float(dtype) && is_short && draw.has("stash_type")) draw.integer("stash_type", 1);
}

int64_t range_length(const Call& call) {
  for (size_t operand = 0; operand < 3; ++operand)
    require(call.type(operand).size() == 1, "start, limit and delta must be scalars");
  const Tensor start = call.contents(0);
  const Tensor limit = call.contents(1);
  const Tensor delta = call.contents(2);
  require(delta.real(0) != 0, "delta cannot be 0");
  const double steps = std::ceil((limit.real(0) - start.real(0)) / delta.real(0));
  require(steps <= max_elements, "there are too many steps from start to limit");
  if (is_integer(call.dtype())) {
    const Int128 step = delta.integer(0);
    const Int128 distance = limit.integer(0) - start.integer(0) + step + (step > 0 ? -1 : 1);
    return static_cast<int64_t>(std::max<Int128>(distance / step, 0));
  }
  const auto narrow = [](const Tensor& operand) { return static_cast<float>(operand.real(0)); };
  if (call.dtype() != DType::float64 && steps > 0 &&
      std::ceil((narrow(limit) - narrow(start)) / narrow(delta)) != static_cast<float>(steps))
    fail<NoReference>("the length of this Range depends on the precision that it is computed in");
  return static_cast<int64_t>(std::max(steps, 0.0));
}

// start + i * delta, which the operator's function body reaches by i additions.
Lazies range_elements(const Evaluation& x) {
  const Lazy steps = coordinates(x.result().shape, 0);
  if (is_integer(x.dtype())) {
    return map_each(
        x.dtype(), {steps},
        [start = x.contents(0).integer(0), delta = x.contents(2).integer(0)](TileOperands in, int64_t i) {
          return IntegerRange::point(start + (in[0]->integer(i).low * delta));
        });
  }
  const bool is_stashed = info(x.dtype()).bits == 16 && x.integer("stash_type", 1) == 1;
  const DType working = is_stashed ? DType::float32 : x.dtype();
  const auto element = [start = x.contents(0).real(0), delta = x.contents(2).real(0),
                        &format = info(working).format](TileOperands in, int64_t i) {
    const auto step = static_cast<double>(static_cast<int64_t>(in[0]->integer(i).low));
    const double value = start + (step * delta);
    const double ulp = ulp_at(std::abs(start) + std::abs(step * delta), format);
    const auto is_multiple = [ulp](double term) { return std::trunc(term / ulp) == term / ulp; };
    const bool is_exact = step == 0 || (is_multiple(start) && is_multiple(delta));
    const double error = is_exact ? 0 : (step + 3) * ulp;
    return Interval{value - error, value + error};
  };
  return convert(map_each(working, {steps}, element), x.dtype(), x.profile());
}

/// 0, 1, ... along one axis, to broadcast over `shape`.
Term counting(const Expansion& x, const Shape& shape, int64_t axis) {
  Shape lined_up(shape.size(), 1);
  lined_up[axis] = shape[axis];
  return x.constant(Tensor::of_integers({DType::int64, lined_up}, first_integers(shape[axis])));
}

Term column_minus_row(const Expansion& x) {
  const Shape matrix(x.shape().end() - 2, x.shape().end());
  return counting(x, matrix, 1) - counting(x, matrix, 0);
}

/// Where column minus row stands in `relation` to `k`.
Lazy diagonals(const Shape& shape, Lazy (*relation)(const Lazy&, const Lazy&), const Lazy& k) {
  return relation(offsets({shape.end()[-2], shape.back()}, {-1, 1}), reshaped(k, {}));
}

Operator eye_like() {
  return {
      .name = "EyeLike",
      .draw =
          [](Draw& draw) {
            const Shape shape = draw.operand(0, {.min_rank = 2, .max_rank = 2});
            if (draw.sets("dtype")) draw.parameter("dtype", as_attribute(draw_result_dtype(draw)));
            if (draw.sets("k", 0.7)) draw.integer("k", draw.choices().between(-shape[0] - 1, shape[1] + 1));
          },
      .infer =
          [](const Call& call) {
            require_rank(call, 0, 2, 2);
            return TensorType{call.has("dtype") ? call.dtype("dtype") : call.dtype(), call.shape()};
          },
      .reference =
          [](const Evaluation& x) {
            const Lazy k = exactly(Tensor::of_integers({DType::int64, {}}, Ints{x.integer("k")}));
            return select(diagonals(x.shape(), equal, k), scalar(x.result().dtype, 1),
                          scalar(x.result().dtype, 0));
          },
      .decomposition =
          [](const Expansion& x) {
            const Term k = x.constant(Tensor::of_integers({DType::int64, {}}, Ints{x.integer("k")}));
            return cast(node("Equal", {column_minus_row(x), k}), x.result().dtype);
          },
  };
}

Operator trilu() {
  return {
      .name = "Trilu",
      .scalar_operands = {"k"},
      .draw =
          [](Draw& draw) {
            draw.operand(0, {.min_rank = 2});
            draw.flag("upper");
            if (!draw.includes(1, 0.7)) return;
            draw.operand_shaped(1, {});
            if (draw.wished_shape(1) == nullptr && draw.choices().chance(0.5))
              draw.integer("k", draw.choices().between(-3, 3));
          },
      .domain =
          [](const Call& call, size_t operand, const Domain& result) {
            const Domain crossing{static_cast<double>(-call.shape().end()[-2]),
                                  static_cast<double>(call.shape().back())};
            return operand == 0 ? result : crossing;
          },
      .infer =
          [](const Call& call) {
            require_rank(call, 0, 2);
            require(!call.has(1) || call.type(1).size() == 1, "k must be a scalar");
            return call.type(0);
          },
      .reference =
          [](const Evaluation& x) {
            const Lazy k = x.has(1) ? x[1] : scalar(DType::int64, 0);
            const Lazy zero = scalar(x.dtype(), 0);
            if (x.flag("upper")) return select(diagonals(x.shape(), less, k), zero, x[0]);
            return select(diagonals(x.shape(), less_or_equal, k), x[0], zero);
          },
      .decomposition =
          [](const Expansion& x) {
            const Term offsets = column_minus_row(x);
            const Term k = x.has(1) ? reshape(x[1], {}) : offsets.scalar(0);
            return where(x.flag("upper") ? offsets < k : offsets > k, x[0].scalar(0), x[0]);
          },
  };
}

void draw_one_hot(Draw& draw) {
  Choices& choices = draw.choices();
  const auto classes = static_cast<double>(draw.extent(40));
  const int64_t rank =
      std::ssize(draw.operand(0, {.min_rank = 1, .max_rank = 3, .axes = "axis", .share = 2 / classes}));
  const Shape shape = draw.operand_shaped(1, choices.chance(0.3) ? Shape{1} : Shape{});
  draw.constant(1, Tensor::filled({draw.dtype(1), shape}, classes + (choices.chance(0.2) ? 0.25 : 0)));
  draw.operand_shaped(2, {2});
  draw.axis(rank + 1);
}

int64_t depth_of(const Call& call) {
  require(call.type(1).size() == 1 && call.rank(1) <= 1, "depth must be a scalar");
  const double depth = call.contents(1).real(0);
  require(depth >= 0 && depth <= max_elements, "depth {} is not a number of classes", depth);
  return static_cast<int64_t>(depth);
}

Lazies one_hot_codes(const Evaluation& x) {
  const int64_t axis = x.axis(x.rank() + 1);
  Shape lined_up = x.result().shape;
  const int64_t depth = std::exchange(lined_up[axis], 1);
  const Lazy indices = is_float(x.dtype()) ? convert(x[0], DType::int64, x.profile()) : x[0];
  const Lazy is_hot =
      map_each(DType::boolean, {reshaped(indices, lined_up), coordinates(x.result().shape, axis)},
               [depth](TileOperands in, int64_t i) {
                 const IntegerRange index = in[0]->integer(i);
                 const Int128 own = in[1]->integer(i).low;
                 const bool may_be = index.contains(own) || index.contains(own - depth);
                 return IntegerRange{may_be && index.is_point() ? 1 : 0, may_be ? 1 : 0};
               });
  return select(is_hot, view(x[2], {}, {}, 1), view(x[2], {}, {}, 0));
}

Terms one_hot_by_comparison(const Expansion& x) {
  const int64_t axis = x.axis(x.rank() + 1);
  Shape lined_up = x.result().shape;
  const auto depth = static_cast<double>(std::exchange(lined_up[axis], 1));
  const Term indices = reshape(cast(x[0], DType::int64), lined_up);
  const Term from_front = is_unsigned(x.dtype())
                              ? indices
                              : where(indices < indices.scalar(0), indices + indices.scalar(depth), indices);
  return where(node("Equal", {from_front, counting(x, x.result().shape, axis)}), slice(x[2], 0, 1, 2),
               slice(x[2], 0, 0, 1));
}

Operator one_hot() {
  return {
      .name = "OneHot",
      .scalar_operands = {"depth"},
      .draw = draw_one_hot,
      .domain =
          [](const Call& call, size_t operand, const Domain& result) {
            const auto depth = static_cast<double>(depth_of(call));
            return operand == 0 ? Domain{-depth - 1, depth} : result;
          },
      .infer =
          [](const Call& call) {
            require(call.shape(2) == Shape{2}, "values must have shape [2], not {}", call.shape(2));
            TensorType type{call.dtype(2), call.shape()};
            type.shape.insert(type.shape.begin() + call.axis(call.rank() + 1), depth_of(call));
            return type;
          },
      .reference = one_hot_codes,
      .decomposition = one_hot_by_comparison,
  };
}

}  // namespace

std::vector<Operator> patterns() {
  return {
      constant_of_shape(),
      {.name = "Range",
       .scalar_operands = {"start", "limit", "delta"},
       .draw = draw_range,
       .infer = [](const Call& call) { return TensorType{call.dtype(), {range_length(call)}}; },
       .reference = range_elements},
      eye_like(),
      trilu(),
      one_hot(),
  };
}

}  // namespace opsmith::families
