// Matrix products and convolutions of quantised operands.
#include <algorithm>
#include <array>
#include <bit>

#include "ops/constants.h"
#include "ops/convolution.h"
#include "ops/latitude.h"
#include "ops/matmul.h"
#include "ops/quantisation.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

/// What the quantised operators need to know of MatMul and of Conv. `right` is the position of the second
/// factor, and `side` is 0 for the first factor's scale or zero point and 1 for the second's.
struct Product {
  struct Drawn {
    std::array<Shape, 2> parameter_shapes;  ///< By side.
    int64_t terms = 0;
    int64_t maps = 0;  ///< The length of a bias.
  };
  const char* op;
  Drawn (*draw)(Draw& draw, size_t right);
  Shape (*shape)(const Call& call, size_t right);
  int64_t (*terms)(const Call& call, size_t right);
  /// Checks a parameter's shape, and gives those in which it broadcasts to its factor and to the result.
  std::pair<Shape, Shape> (*aligned)(const Call& call, size_t right, int side, size_t parameter);
};

[[noreturn]] void refuse_parameter(const Call& call, size_t parameter, std::string_view alternative) {
  fail("'{}' must be a scalar{}, not of shape {}", call.signature().operand(parameter)->name, alternative,
       call.shape(parameter));
}

/// One value for each row of the left factor, or for each column of the right one.
Shape per_line(Shape factor, int side) {
  factor.end()[-1 - side] = 1;
  return factor;
}

Product::Drawn draw_matrices(Draw& draw, size_t right) {
  const auto [a, b] = draw_matmul(draw, right);
  const auto parameter_shape = [&](const Shape& factor, int side, double probability) -> Shape {
    if (a.size() < 2 || b.size() < 2 || !draw.choices().chance(probability)) return {};
    return factor.size() == 2 ? Shape{factor[side]} : per_line(factor, side);
  };
  return {{parameter_shape(a, 0, 0.08), parameter_shape(b, 1, 0.4)}, a.back()};
}

std::pair<Shape, Shape> align_with_matrices(const Call& call, size_t right, int side, size_t parameter) {
  const Shape& factor = call.shape(side == 0 ? 0 : right);
  Shape shape = call.shape(parameter);
  if (shape.size() <= 1 && is_per_tensor(shape)) return {};
  if (side == 0 && shape.size() == 1) shape.push_back(1);
  if (factor.size() < 2 || !broadcasts_to(shape, per_line(factor, side)) ||
      shape.end()[side - 2] != factor.end()[side - 2])
    refuse_parameter(call, parameter,
                     side == 0 ? " or hold a value for each row" : " or hold a value for each column");
  // The product with a vector lacks the axis of that vector.
  Shape in_result = shape;
  if (call.rank(side == 0 ? right : 0) == 1 && shape.size() > 1) in_result.erase(in_result.end() - 1 - side);
  return {shape, in_result};
}

Product::Drawn draw_image_and_filter(Draw& draw, size_t right) {
  const Shape filter = draw_convolution(draw, right).filter;
  return {{Shape{}, draw.choices().chance(0.4) ? Shape{filter[0]} : Shape{}},
          element_count(std::span(filter).subspan(1)),
          filter[0]};
}

std::pair<Shape, Shape> align_with_filter(const Call& call, size_t right, int side, size_t parameter) {
  if (is_per_tensor(call.shape(parameter))) return {};
  const Shape maps{call.shape(right)[0]};
  if (side == 0 || call.shape(parameter) != maps)
    refuse_parameter(call, parameter, side == 0 ? "" : " or hold a value for each output channel");
  return {joined(maps, Shape(call.rank() - 1, 1)), joined(maps, Shape(call.rank() - 2, 1))};
}

constexpr Product matrices{"MatMul", draw_matrices, matmul_shape,
                           [](const Call& call, size_t) { return call.shape().back(); }, align_with_matrices};
constexpr Product convolution{
    "Conv", draw_image_and_filter, convolution_shape,
    [](const Call& call, size_t right) { return element_count(std::span(call.shape(right)).subspan(1)); },
    align_with_filter};

/// The sums of the products of the centred factors. float64 holds those of integers exactly.
Term accumulated(const Expansion& x, const Product& product, size_t right,
                 std::array<size_t, 2> zero_points) {
  const DType dtype = is_integer(x.dtype(0)) && is_integer(x.dtype(right)) ? DType::float64 : DType::float32;
  const auto factor = [&](int side) {
    const size_t at = zero_points.at(side);
    const Term zero_point = x.has(at) ? reshape(x[at], product.aligned(x, right, side, at).first) : Term{};
    return centred(x[side == 0 ? 0 : right], zero_point, dtype);
  };
  return node(product.op, {factor(0), factor(1)}, x.node().attributes);
}

/// MatMulInteger and ConvInteger: two factors, then their zero points.
Operator integer_product(const char* name, const Product& product) {
  return {
      .name = name,
      .draw =
          [&product](Draw& draw) {
            const Product::Drawn drawn = product.draw(draw, 1);
            for (const size_t side : {0, 1}) {
              if (draw.includes(2 + side, 0.6))
                draw.operand_shaped(2 + side, drawn.parameter_shapes.at(side));
            }
          },
      .domain = [](const Call& call, size_t operand,
                   const Domain&) { return whole_range(call.dtype(operand)); },
      .infer =
          [&product](const Call& call) {
            const Shape shape = product.shape(call, 1);
            for (const int side : {0, 1}) {
              if (call.has(2 + side)) product.aligned(call, 1, side, 2 + side);
            }
            return TensorType{DType::int32, shape};
          },
      // Rounding changes nothing but the oracle's allowance for a scale that a later node might fold in.
      .decomposition =
          [&product](const Expansion& x) {
            return cast(node("Round", {accumulated(x, product, 1, {2, 3})}), DType::int32);
          },
      .terms = [&product](const Call& call) { return product.terms(call, 1); },
  };
}

// The operands of QLinearMatMul and QLinearConv.
enum : size_t { a, a_scale, a_zero_point, b, b_scale, b_zero_point, y_scale, y_zero_point, bias };

constexpr double factor_scale = 0x1p-6;
/// How far a zero point usually is from the middle of its range.
constexpr int64_t usual_offset = 12;

int64_t middle_of(DType dtype) { return dtype == DType::uint8 ? 128 : 0; }

/// A power of two for the result's scale that lets a sum of ordinary terms use most of 8 bits, if the
/// factors' zero points are that far off the middle.
double fitting_scale(DType factor, int64_t terms, int64_t a_offset = usual_offset,
                     int64_t b_offset = usual_offset) {
  const int64_t root = int64_t{1} << (std::bit_width(static_cast<uint64_t>(terms)) / 2);
  const int64_t reach = is_float(factor)
                            ? 16 * terms
                            : (terms * a_offset * b_offset) + (root * (74 + a_offset) * (74 + b_offset));
  return static_cast<double>(std::bit_floor(static_cast<uint64_t>(reach) + 1)) * factor_scale * factor_scale /
         32;
}

void draw_qlinear(Draw& draw, const Product& product) {
  Choices& choices = draw.choices();
  // The specification has no word on products of integers with floats.
  const DTypes integers{DType::int8, DType::uint8};
  DTypes kindred = choices.chance(0.8) ? integers : draw.signature().operands[a].dtypes;
  const bool real = is_float(draw.dtype(a, kindred));
  kindred = draw.signature().operands[a].dtypes;
  std::erase_if(kindred, [&](DType dtype) { return is_float(dtype) != real; });
  for (const size_t operand : {b, y_zero_point})
    draw.dtype(operand, choices.chance(0.6) ? DTypes{draw.dtype(a)} : kindred);

  const Product::Drawn drawn = product.draw(draw, b);
  const bool is_half = info(draw.dtype(a_scale)).bits == 16;
  const bool are_inputs = !is_half && choices.chance(0.25);
  const auto settle = [&](size_t operand, const Shape& shape, const std::function<double()>& value) {
    if (are_inputs)
      draw.operand_shaped(operand, shape);
    else
      draw_constant(draw, operand, shape, value);
  };
  const auto settle_pair = [&](size_t scale, const Shape& shape, double low) {
    const int64_t middle = middle_of(draw.dtype(scale + 1));
    const int64_t offset = real ? 0 : !is_half && choices.chance(0.25) ? 128 : usual_offset;
    settle(scale, shape, [&] { return draw_scale(draw, scale, low); });
    settle(scale + 1, shape, [&] {
      const int64_t shift =
          choices.chance(0.3) ? -offset : choices.between(-offset, std::min<int64_t>(offset, 127));
      return static_cast<double>(middle + shift);
    });
    return offset;
  };
  const int64_t a_offset = settle_pair(a_scale, drawn.parameter_shapes[0], factor_scale);
  const int64_t b_offset = settle_pair(b_scale, drawn.parameter_shapes[1], factor_scale);
  settle_pair(y_scale, {}, fitting_scale(draw.dtype(a), drawn.terms, a_offset, b_offset));
  if (draw.includes(bias)) draw.operand_shaped(bias, {drawn.maps});
}

Domain qlinear_domain(const Call& call, size_t operand, const Product& product) {
  const DType dtype = call.dtype(operand);
  if (operand == a || operand == b) return whole_range(dtype);
  if (operand == bias) return {-20000, 20000};
  if (operand == a_zero_point || operand == b_zero_point || operand == y_zero_point) {
    const auto middle = static_cast<double>(middle_of(dtype));
    return is_float(dtype) ? Domain{.low = 0, .high = 0, .binding = true}
                           : Domain{middle - usual_offset, middle + usual_offset};
  }
  const double low = operand == y_scale ? fitting_scale(call.dtype(), product.terms(call, b)) : factor_scale;
  return {.low = low, .high = 2 * low, .nonzero = true, .binding = true};
}

Types qlinear_type(const Call& call, const Product& product) {
  const Shape shape = product.shape(call, b);
  for (const size_t scale : {a_scale, b_scale, y_scale}) require_paired(call, scale, scale + 1);
  product.aligned(call, b, 0, a_scale);
  product.aligned(call, b, 1, b_scale);
  if (!is_per_tensor(call.shape(y_scale))) refuse_parameter(call, y_scale, "");
  if (call.has(bias)) require_bias(call, bias, shape[1]);
  return TensorType{call.dtype(y_zero_point), shape};
}

Terms qlinear(const Expansion& x, const Product& product) {
  Term sums = accumulated(x, product, b, {a_zero_point, b_zero_point});
  if (x.has(bias)) {
    const Term offsets = reshape(x[bias], joined(x.shape(bias), Shape(x.rank() - 2, 1)));
    sums = sums + cast(offsets, sums.dtype());
  }
  // What overflows an accumulator of 32 bits is undefined, and the cast says so.
  if (sums.dtype() == DType::float64) sums = cast(node("Round", {sums}), DType::int32);

  const auto multiplier_in = [&](DType dtype) {
    const auto scale = [&](int side, size_t at) {
      return cast(reshape(x[at], product.aligned(x, b, side, at).second), dtype);
    };
    return cast(scale(0, a_scale) * scale(1, b_scale) / cast(reshape(x[y_scale], {}), dtype), DType::float32);
  };
  Term multiplier = multiplier_in(DType::float32);
  if (x.profile() != nullptr && x.dtype(a_scale) != DType::float32)
    multiplier = hull(multiplier, multiplier_in(x.dtype(a_scale)));
  Term steps = cast(sums, DType::float32) * multiplier;
  if (x.profile() != nullptr && x.profile()->requantises_off_by_one && is_integer(sums.dtype())) {
    // Fixed point rounds twice. The first rounding moves the sum by less than one of its units and the result
    // by at most a quarter. Floats that add the zero point before they round err by 2^-16. Either may break a
    // tie upward.
    const Term slack = node("Min", {node("Abs", {multiplier}), steps.scalar(0.25)}) + steps.scalar(0x1p-16);
    steps = steps + hull(-slack, slack);
  }
  return quantised(steps, reshape(x[y_zero_point], {}), x.result().dtype);
}

Operator requantised_product(const char* name, const Product& product) {
  return {
      .name = name,
      .scalar_operands = {"a_scale", "a_zero_point", "x_scale", "x_zero_point", "y_scale", "y_zero_point"},
      .draw = [&product](Draw& draw) { draw_qlinear(draw, product); },
      .domain = [&product](const Call& call, size_t operand,
                           const Domain&) { return qlinear_domain(call, operand, product); },
      .infer = [&product](const Call& call) { return qlinear_type(call, product); },
      .decomposition = [&product](const Expansion& x) { return qlinear(x, product); },
      .terms = [&product](const Call& call) { return product.terms(call, b); },
  };
}

}  // namespace

std::vector<Operator> quantised_products() {
  return {
      integer_product("MatMulInteger", matrices),
      integer_product("ConvInteger", convolution),
      requantised_product("QLinearMatMul", matrices),
      requantised_product("QLinearConv", convolution),
  };
}

}  // namespace opsmith::families
