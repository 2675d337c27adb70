#include "numerics/products.h"

#include <algorithm>

#include "numerics/determinant.h"
#include "numerics/movement.h"
#include "numerics/rounding.h"
#include "ops/latitude.h"
#include "ops/matmul.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

Operator matmul() {
  return {
      .name = "MatMul",
      .aliases = {"BatchMatMul"},
      .draw = [](Draw& draw) { draw_matmul(draw); },
      .domain = keeps_sign,
      .infer = [](const Call& call) { return TensorType{call.dtype(), matmul_shape(call)}; },
      .reference =
          [](const Evaluation& x) {
            const auto [a, b] = as_matrices(x.shape(0), x.shape(1));
            return reshaped(matrix_product(reshaped(x[0], a), reshaped(x[1], b), x.profile()),
                            x.result().shape);
          },
      .terms = [](const Call& call) { return call.shape().back(); },
  };
}

Shape flipped(const Shape& matrix, bool flip) { return flip ? Shape{matrix[1], matrix[0]} : matrix; }

void draw_gemm(Draw& draw) {
  Choices& choices = draw.choices();
  const Shape stored = draw.operand(0, {.min_rank = 2, .max_rank = 2});
  const Shape a = flipped(stored, draw.flag("transA"));
  const bool flip = draw.flag("transB");
  const Shape b = draw.operand_shaped(1, flipped({a[1], draw_columns(draw, a, a[1])}, flip));
  require(b.size() == 2, "'B' must have rank 2, not shape {}", b);
  if (draw.includes(2, 0.7)) draw.operand_shaped(2, draw.narrowed({a[0], flipped(b, flip)[1]}));
  for (const char* name : {"alpha", "beta"}) {
    // The specification does not say what a fraction does to integers.
    const double factor = is_float(draw.dtype())
                              ? choices.pick({0.0, -1.0, 0.5, 2.0, 0.35, -1.7, 3.0})
                              : choices.pick({0.0, 2.0, 3.0, is_unsigned(draw.dtype()) ? 5.0 : -1.0});
    draw.real(name, choices.chance(0.5) ? 1 : factor);
  }
}

Types gemm_type(const Call& call) {
  require_rank(call, 0, 2, 2);
  require_rank(call, 1, 2, 2);
  const Shape a = flipped(call.shape(0), call.flag("transA"));
  const Shape b = flipped(call.shape(1), call.flag("transB"));
  require(a[1] == b[0], "the inner extents of {} and {} differ, after transA and transB", a, b);
  const Shape shape{a[0], b[1]};
  if (call.has(2))
    require(broadcasts_to(call.shape(2), shape), "'C' {} does not broadcast to {}", call.shape(2), shape);
  return TensorType{call.dtype(), shape};
}

Term scaled(const Expansion& x, const Term& term, double factor) {
  if (factor == 1) return term;
  if (is_integer(term.dtype())) {
    const bool fits = std::abs(factor) < 0x1p31 && factor == std::trunc(factor) &&
                      (factor >= 0 || !is_unsigned(term.dtype()));
    if (!fits) fail<NoReference>("Gemm: no reference for {} scaled by {}", term.dtype(), factor);
  }
  const Term product = term * coefficient(term, factor);
  // A BLAS does not read what it would multiply by zero, be it NaN.
  return factor == 0 && x.profile() != nullptr ? hull(product, term.scalar(0)) : product;
}

Terms gemm(const Expansion& x) {
  const Term a = x.flag("transA") ? transpose(x[0], {1, 0}) : x[0];
  const Term b = x.flag("transB") ? transpose(x[1], {1, 0}) : x[1];
  const double alpha = x.real("alpha");
  const auto plus_c = [&](const Term& y) { return x.has(2) ? y + scaled(x, x[2], x.real("beta")) : y; };
  const Term y = plus_c(scaled(x, node("MatMul", {a, b}), alpha));
  if (alpha == 1 || x.profile() == nullptr || is_integer(x.dtype())) return y;
  // Scaled terms may also be added to C a few at a time.
  const DType wide = accumulator_of(x.dtype(), *x.profile());
  return hull(y, plus_c(cast(node("MatMul", {scaled(x, cast(a, wide), alpha), cast(b, wide)}), x.dtype())));
}

Operator det() {
  return {
      .name = "Det",
      .draw =
          [](Draw& draw) {
            // The bound on larger matrices is too wide to catch anything.
            const int64_t order = draw.choices().between(1, 5);
            Shape shape = draw.shape({.max_rank = 3, .share = 0.02});
            shape.insert(shape.end(), {order, order});
            draw.operand_shaped(0, shape);
          },
      .domain = always({.low = -2, .high = 2}),
      .infer =
          [](const Call& call) {
            require_rank(call, 0, 2);
            const Shape& shape = call.shape();
            require(shape.back() == shape.end()[-2], "the matrices of {} are not square", shape);
            return TensorType{call.dtype(), {shape.begin(), shape.end() - 2}};
          },
      .reference = [](const Evaluation& x) { return determinant(x[0], x.profile()); },
  };
}

}  // namespace

std::vector<Operator> products() {
  return {
      matmul(),
      {.name = "Gemm",
       .draw = draw_gemm,
       .domain = keeps_sign,
       .infer = gemm_type,
       .decomposition = gemm,
       .terms = [](const Call& call) { return call.shape()[call.flag("transA") ? 0 : 1]; }},
      det(),
  };
}

}  // namespace opsmith::families
