// QuantizeLinear and its inverse, per tensor, per axis or per block.
#include <algorithm>
#include <set>

#include "ops/builder.h"
#include "ops/constants.h"
#include "ops/latitude.h"
#include "ops/quantisation.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

constexpr size_t scale = 1;
constexpr size_t zero_point = 2;

int64_t block_count(int64_t extent, int64_t block) { return extent == 0 ? 0 : ((extent - 1) / block) + 1; }

/// An attribute that names a type, or is 0 to leave it to an operand.
DType dtype_or(const Call& call, std::string_view name, DType fallback) {
  return call.integer(name, 0) != 0 ? call.dtype(name) : fallback;
}

void check_granularity(const Call& call) {
  require_paired(call, scale, zero_point);
  const int64_t block = call.integer("block_size", 0);
  require(block >= 0, "'block_size' must be positive, not {}", block);
  if (is_per_tensor(call.shape(scale)) && (block == 0 || call.rank() != 1)) return;
  const int64_t axis = call.axis(call.rank());
  Shape expected = block == 0 ? Shape{call.shape()[axis]} : call.shape();
  if (block > 0) expected[axis] = block_count(expected[axis], block);
  require(call.shape(scale) == expected, "the scale must be a scalar or have shape {}, not {}", expected,
          call.shape(scale));
}

/// The scale or the zero point as it broadcasts to the data, if it is there.
Term spread(const Expansion& x, size_t operand) {
  if (!x.has(operand)) return {};
  if (x.type(operand).size() == 1) return reshape(x[operand], {});
  const int64_t axis = x.axis(x.rank());
  const int64_t extent = x.shape()[axis];
  const int64_t block = std::min(x.integer("block_size", 0), extent);
  if (x.integer("block_size", 0) == 0) {
    Shape shape(x.rank() - axis, 1);
    shape[0] = extent;
    return reshape(x[operand], shape);
  }
  const Shape& blocks = x.shape(operand);
  const int64_t outer = element_count(std::span(blocks).first(axis + 1));
  const int64_t inner = element_count(std::span(blocks).subspan(axis + 1));
  Shape padded = blocks;
  padded[axis] *= block;
  return slice(reshape(expand(reshape(x[operand], {outer, 1, inner}), {outer, block, inner}), padded), axis,
               0, extent);
}

/// Settles the data and the attributes, and gives the shape of the scale.
Shape draw_granularity(Draw& draw) {
  Choices& choices = draw.choices();
  const Shape* const given = draw.wished_shape(scale);
  const bool blocked = draw.sets("block_size", given == nullptr ? 0.3 : given->size() > 1 ? 1 : 0);
  const bool per_axis = !blocked && draw.sets("axis", given == nullptr        ? 0.45
                                                      : is_per_tensor(*given) ? 0
                                                                              : 1);
  // The specification takes the scale of a vector to be per tensor.
  Shape shape = draw.operand(0, {.min_rank = blocked || (per_axis && draw.wished_shape(0) != nullptr) ? 1
                                             : per_axis                                               ? 2
                                                                                                      : 0,
                                 .axes = "axis"});
  if (!blocked && !per_axis) return {};
  const int64_t axis = draw.axis(std::ssize(shape));
  const int64_t block = blocked
                            ? draw.integer("block_size", choices.chance(0.3) ? choices.pick({16, 32})
                                                                             : draw.extent(shape[axis] + 1))
                            : 0;
  if (block <= 0) return {shape[axis]};
  shape[axis] = block_count(shape[axis], block);
  return shape;
}

/// The scale at which ordinary values, which span 4, just fill an integer type. A float type needs no
/// fitting.
double filling_scale(DType quantised) {
  return is_float(quantised) ? 0.25 : 4.0 / (1U << std::min(info(quantised).bits, 14));
}

/// A zero point is meant for integers only, and not for the int32 of a bias.
bool has_offset(DType quantised) { return is_integer(quantised) && quantised != DType::int32; }

/// As constants, which compilers fuse, or as inputs.
void draw_parameters(Draw& draw, const Shape& shape, DType quantised, bool with_zero_point) {
  Choices& choices = draw.choices();
  const bool are_inputs = choices.chance(0.3);
  if (are_inputs && info(draw.dtype(scale)).bits > 16) {
    draw.operand_shaped(scale, shape);
  } else {
    // Halves and odd numbers are ties at scales of 1 and 2. A tiny scale overflows even a float type.
    const double low = choices.chance(0.3)                          ? 1
                       : is_float(quantised) && choices.chance(0.5) ? 0x1p-13
                                                                    : filling_scale(quantised);
    draw_constant(draw, scale, shape, [&] { return draw_scale(draw, scale, low * choices.pick({1, 2})); });
  }
  if (!with_zero_point) return;
  const Shape* const given = draw.wished_shape(scale);
  if (are_inputs && has_offset(quantised)) {
    draw.operand_shaped(zero_point, given != nullptr ? *given : shape);
    return;
  }
  const Domain range = has_offset(quantised) ? whole_range(quantised) : Domain{0, 0};
  draw_constant(draw, zero_point, given != nullptr ? *given : shape, [&] {
    return static_cast<double>(
        choices.between(static_cast<int64_t>(range.low), static_cast<int64_t>(range.high)));
  });
}

Domain parameter_domain(size_t operand, DType quantised) {
  if (operand == scale) return {filling_scale(quantised), 8 * filling_scale(quantised), true};
  return has_offset(quantised) ? whole_range(quantised) : Domain{.low = 0, .high = 0, .binding = true};
}

const DTypes& scale_dtypes() {
  static const DTypes dtypes{DType::float32, DType::float16, DType::bfloat16};
  return dtypes;
}

void draw_quantize(Draw& draw) {
  const Signature& signature = draw.signature();
  // The specification does not say how an int32 scale divides.
  if (signature.operands[0].type_name == signature.operands[scale].type_name) draw.dtype(0, scale_dtypes());
  require(is_float(draw.dtype(scale, scale_dtypes())), "the scale must be a float");
  const Shape shape = draw_granularity(draw);
  const bool with_zero_point = draw.includes(zero_point, 0.7);
  DType to = with_zero_point ? draw.dtype(zero_point) : DType::uint8;
  if (draw.sets("output_dtype", with_zero_point ? 0.2 : 0.7)) {
    const Attribute code = draw.parameter("output_dtype", as_attribute(draw.dtype(zero_point)));
    to = dtype_from_onnx(std::get<int64_t>(code)).value_or(to);
  }
  if (draw.sets("precision", 0.2))
    draw.parameter("precision", as_attribute(draw.choices().pick({DType::float32, draw.dtype(scale)})));
  if (is_float(to) && info(to).bits == 8) draw.flag("saturate");
  draw_parameters(draw, shape, to, with_zero_point);
}

Types quantize_type(const Call& call) {
  check_granularity(call);
  const DType implied = call.has(zero_point) ? call.dtype(zero_point) : DType::uint8;
  const DType to = dtype_or(call, "output_dtype", implied);
  require(!call.has(zero_point) || to == implied, "'output_dtype' is {}, but the zero point is {}", to,
          implied);
  return TensorType{to, call.shape()};
}

/// Whether integers were turned into floats on the way to `x`. A compiler may then compute all that lies
/// between in integers.
bool comes_from_integers(const Term& x) {
  const Graph& graph = x.builder().graph();
  std::set<int32_t> seen;
  for (std::vector<ValueId> open = {x.id()}; !open.empty();) {
    const int32_t producer = open.back() == absent ? -1 : graph.values[open.back()].producer;
    open.pop_back();
    if (producer < 0 || !seen.insert(producer).second) continue;
    const Node& node = graph.nodes[producer];
    if (node.op == "Cast" && is_integer(graph.type(node.operands[0]).dtype) &&
        is_float(graph.type(node.results[0]).dtype))
      return true;
    open.append_range(node.operands);
  }
  return false;
}

Terms quantize(const Expansion& x) {
  const DType precision = dtype_or(x, "precision", x.dtype(scale));
  if (!is_float(precision) || info(precision).bits < 16)
    fail<NoReference>("QuantizeLinear: no reference for a division in {}", precision);
  Term steps = cast(x[0], precision) / cast(spread(x, scale), precision);
  if (x.profile() != nullptr && x.profile()->requantises_off_by_one && is_integer(x.result().dtype) &&
      comes_from_integers(x[0]))
    steps = steps + hull(steps.scalar(-1), steps.scalar(1));
  return quantised(steps, spread(x, zero_point), x.result().dtype, x.integer("saturate", 1) != 0);
}

void draw_dequantize(Draw& draw) {
  const Shape shape = draw_granularity(draw);
  if (draw.sets("output_dtype", 0.3))
    draw.parameter("output_dtype", as_attribute(draw.choices().pick(scale_dtypes())));
  draw_parameters(draw, shape, draw.dtype(), draw.includes(zero_point, 0.7));
}

Terms dequantize(const Expansion& x) {
  const DType to = x.result().dtype;
  const Term steps = centred(x[0], spread(x, zero_point), DType::float32);
  const Term factor = spread(x, scale);
  const Term y = cast(steps * cast(factor, DType::float32), to);
  // The specification multiplies in the result's type, which may hold neither factor.
  return x.profile() == nullptr || to == DType::float32 ? y : hull(y, cast(steps, to) * cast(factor, to));
}

Terms quantize_dynamically(const Expansion& x) {
  const Term zero = x[0].scalar(0);
  const Term lowest = node("Min", {zero, node("ReduceMin", {x[0]}, {{"keepdims", 0}})});
  const Term range = node("Max", {zero, node("ReduceMax", {x[0]}, {{"keepdims", 0}})}) - lowest;
  // The formula divides by zero if all the data are, and implementations take some other scale.
  const Term fallback = x.profile() != nullptr ? hull(zero, x[0].scalar(1)) : x[0].scalar(1);
  const Term step = where(node("Equal", {range, zero}), fallback, range / x[0].scalar(255));
  const Term offset = quantised(-lowest / step, {}, DType::uint8);
  return {quantised(x[0] / step, offset, DType::uint8), step, offset};
}

}  // namespace

std::vector<Operator> quantisers() {
  return {
      {.name = "QuantizeLinear",
       .draw = draw_quantize,
       .domain =
           [](const Call& call, size_t operand, const Domain&) {
             return operand == 0 ? Domain{} : parameter_domain(operand, call.result().dtype);
           },
       .infer = quantize_type,
       .decomposition = quantize},
      {.name = "DequantizeLinear",
       .draw = draw_dequantize,
       .domain =
           [](const Call& call, size_t operand, const Domain&) {
             return operand == 0 ? whole_range(call.dtype()) : parameter_domain(operand, call.dtype());
           },
       .infer =
           [](const Call& call) {
             check_granularity(call);
             return TensorType{dtype_or(call, "output_dtype", call.dtype(scale)), call.shape()};
           },
       .decomposition = dequantize},
      {.name = "DynamicQuantizeLinear",
       .draw =
           [](Draw& draw) {
             draw.operand(0, {.may_be_empty = false});
             draw.results(3);
           },
       .infer =
           [](const Call& call) {
             return Types{{DType::uint8, call.shape()}, {DType::float32, {}}, {DType::uint8, {}}};
           },
       .decomposition = quantize_dynamically},
  };
}

}  // namespace opsmith::families
