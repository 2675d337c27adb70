#include <limits>
#include <numbers>

#include "ops/akg_rules.h"
#include "ops/registry.h"

namespace opsmith::families {
namespace {

using namespace akg;

Term abs(const Term& x) { return node("Abs", {x}); }
Term differ(const Term& a, const Term& b) { return node("Not", {node("Equal", {a, b})}); }

/// The same rule as an operator that is at the heart of the formula.
DomainRule domain_of(const char* name) {
  return [name](const Call& call, size_t operand, const Domain& /*result*/) {
    const DomainRule& rule = operator_named(name).domain;
    return rule ? rule(call, operand, {}) : Domain{};
  };
}

Terms rsqrt(const Call& /*call*/, const Operands& x) { return node("Reciprocal", {node("Sqrt", {x[0]})}); }

/// exp(x) - 1 = tanh(x / 2) (exp(x) + 1), in which nothing cancels near 0.
Terms expm1(const Call& call, const Operands& x) {
  const Term half_angle = node("Tanh", {x[0] * x[0].scalar(0.5)});
  // Halving a number this small would lose its last bit.
  return where(abs(x[0]) < x[0].scalar(2 * info(call.dtype()).format.min_normal()), node("Tanh", {x[0]}),
               half_angle * (node("Exp", {x[0]}) + x[0].scalar(1)));
}

/// The angle in the right half plane, mirrored where x < 0. The sign of a zero counts for nothing.
Terms atan2(const Call& /*call*/, const Operands& operands) {
  const Term& y = operands[0];
  const Term& x = operands[1];
  const Term run = abs(x);
  // 0 / 0 and inf / inf have no value.
  const Term is_diagonal = node("Equal", {run, abs(y)});
  const Term diagonal = node("Sign", {y});
  const Term angle = node("Atan", {where(is_diagonal, diagonal, y / run)});
  const Term zero = y.scalar(0);
  const Term pi = y.scalar(std::numbers::pi);
  const Term mirrored = where(y < zero, y.scalar(-std::numbers::pi), pi) - angle;
  return where(x < zero, mirrored, angle);
}

Terms fast_gelu(const Call& /*call*/, const Operands& x) {
  return x[0] * node("Sigmoid", {x[0] * x[0].scalar(1.702)});
}

Terms floor_div(const Call& /*call*/, const Operands& x) {
  const Term quotient = x[0] / x[1];
  if (is_float(quotient.dtype())) return node("Floor", {quotient});
  // Div rounds towards zero, which is one too high exactly where the two remainders differ.
  const Term truncated = x[0] - quotient * x[1];
  return quotient - cast(differ(truncated, node("Mod", x)), quotient.dtype());
}

Terms floor_mod(const Call& /*call*/, const Operands& x) {
  if (is_integer(x[0].dtype())) return node("Mod", x);
  const Term rest = node("Mod", x, {{"fmod", int64_t{1}}});
  const Term is_opposite = rest * node("Sign", {x[1]}) < rest.scalar(0);
  return where(is_opposite, rest + x[1], rest);
}

Terms is_finite(const Call& /*call*/, const Operands& x) {
  const Term size = abs(x[0]);
  return size < x[0].scalar(std::numeric_limits<double>::infinity());
}

Terms not_equal(const Call& /*call*/, const Operands& x) { return differ(x[0], x[1]); }
Terms select_greater(const Call& /*call*/, const Operands& x) { return where(x[0] > x[1], x[2], x[3]); }
Terms select_less(const Call& /*call*/, const Operands& x) { return where(x[0] < x[1], x[2], x[3]); }
Terms zeros_like(const Call& /*call*/, const Operands& x) { return expand(x[0].scalar(0), x[0].shape()); }

Terms any_element(const Call& call, const Operands& x) {
  const DType dtype = call.dtype("dst_type");
  if (call.type(0).size() == 0) return x[0].constant(Tensor({dtype, {1}}));
  const Term is_above = x[0].dtype() == DType::boolean ? x[0] : x[0] > x[0].scalar(0);
  return cast(reshape(node("ReduceMax", {cast(is_above, DType::float32)}), {1}), dtype);
}

/// The new contents of the first operand.
Term assigned(const Operands& x) {
  const TensorType target = x[0].type();
  if (x[1].type().size() == target.size()) return reshape(x[1], target.shape);
  require(broadcasts_to(x[1].shape(), target.shape), "a value of shape {} does not fill a target of shape {}",
          x[1].shape(), target.shape);
  return expand(x[1], target.shape);
}

Terms assign(const Call& /*call*/, const Operands& x) { return assigned(x); }
Terms assign_and_pass(const Call& /*call*/, const Operands& x) { return {x[2], assigned(x)}; }

void draw_assignment(Draw& draw) {
  draw.operand_shaped(1, draw.operand(0));
  if (draw.signature().operands.size() > 2) draw.operand(2);
}

/// What is wanted of the result is wanted of the operand that it is.
Domain passes_last_operand(const Call& call, size_t operand, const Domain& result) {
  return operand + 1 == call.operand_count() ? result : Domain{};
}

Signature inplace_assign_signature() {
  Signature signature = uniform("Writes value into target, and gives passed and the target's new contents.",
                                {"target", "value"}, storables());
  signature.operands.push_back({"passed", "Passed", storables()});
  signature.results = {{"result", "Passed", storables()}, {"contents", "T", storables()}};
  return signature;
}

// In a formula, a complex tensor is float32 with a last axis of 2.
Terms complex_of_parts(const Call& call, const Operands& x) {
  const Shape shape = common_shape(call);
  Shape column = shape;
  column.push_back(1);
  return node("Concat", {reshape(expand(x[0], shape), column), reshape(expand(x[1], shape), column)},
              {{"axis", int64_t{-1}}});
}

template <int64_t Part>
Terms complex_part(const Call& call, const Operands& x) {
  return slice(x[0], call.rank(), Part, Part + 1);
}

Operator complex_part_record(std::string name, std::string description) {
  return {
      .name = std::move(name),
      .signature = with_result(uniform(std::move(description), {"z"}, {DType::complex64}), {DType::float32}),
      .draw = draw_unary,
      .domain = [](const Call& /*call*/, size_t /*operand*/, const Domain& result) { return result; },
      .infer = [](const Call& call) -> Types { return TensorType{DType::float32, call.shape()}; }};
}

void draw_all_broadcast(Draw& draw) { draw_broadcast(draw, draw.signature().operands.size()); }

Operator elementwise(std::string name, Formula formula, Signature signature, DomainRule domain = {}) {
  return defined_by(formula, {.name = std::move(name),
                              .signature = std::move(signature),
                              .draw = draw_all_broadcast,
                              .domain = std::move(domain)});
}

Domain selects(const Call& /*call*/, size_t operand, const Domain& result) {
  return operand < 2 ? Domain{} : result;
}

}  // namespace

std::vector<Operator> akg_elementwise() {
  const DTypes truth{DType::boolean};
  DTypes comparable = numbers();
  comparable.push_back(DType::boolean);
  return {
      elementwise("Rsqrt", rsqrt, uniform("1 / sqrt(x).", {"x"}, floats()), always(positive)),
      elementwise("Expm1", expm1, uniform("exp(x) - 1, accurate near 0.", {"x"}, floats()), domain_of("Exp")),
      elementwise("Atan2", atan2,
                  uniform("The angle of the point (x, y), in [-pi, pi].", {"y", "x"}, floats())),
      elementwise("FastGeLU", fast_gelu, uniform("x * sigmoid(1.702 x).", {"x"}, floats())),
      elementwise("FloorDiv", floor_div, uniform("a / b, rounded down.", {"a", "b"}, numbers()),
                  domain_of("Div")),
      elementwise("FloorMod", floor_mod,
                  uniform("The remainder of a / b, with the sign of b.", {"a", "b"}, numbers()),
                  domain_of("Mod")),
      elementwise("IsFinite", is_finite,
                  with_result(uniform("Neither infinite nor NaN.", {"x"}, floats()), truth)),
      elementwise("NotEqual", not_equal, with_result(uniform("a != b.", {"a", "b"}, storables()), truth)),
      elementwise("SelectGT", select_greater,
                  uniform("then where a > b, else otherwise.", {"a", "b", "then", "otherwise"}, numbers()),
                  selects),
      elementwise("SelectLT", select_less,
                  uniform("then where a < b, else otherwise.", {"a", "b", "then", "otherwise"}, numbers()),
                  selects),
      elementwise("ZerosLike", zeros_like,
                  uniform("Zeros of the operand's type and shape.", {"x"}, storables())),
      elementwise("ElemAny", any_element,
                  with_result(uniform("[1] if any element is above 0, else [0].", {"x"}, comparable,
                                      {{"dst_type", usually(as_attribute(DType::float32))}}),
                              comparable)),
      defined_by(assign, {.name = "Assign",
                          .signature = uniform("Writes value into target, and gives it.", {"target", "value"},
                                               storables()),
                          .overwrites_first_operand = true,
                          .draw = draw_assignment,
                          .domain = passes_last_operand}),
      defined_by(assign_and_pass, {.name = "InplaceAssign",
                                   .signature = inplace_assign_signature(),
                                   .overwrites_first_operand = true,
                                   .draw = draw_assignment,
                                   .domain = passes_last_operand}),
      defined_by(complex_of_parts, {.name = "Complex",
                                    .signature = with_result(uniform("real + imaginary i.",
                                                                     {"real", "imaginary"}, {DType::float32}),
                                                             {DType::complex64}),
                                    .draw = draw_all_broadcast,
                                    .infer = [](const Call& call) -> Types {
                                      return TensorType{DType::complex64, common_shape(call)};
                                    }}),
      defined_by(complex_part<0>, complex_part_record("CReal", "The real part.")),
      defined_by(complex_part<1>, complex_part_record("CImag", "The imaginary part.")),
  };
}

}  // namespace opsmith::families
