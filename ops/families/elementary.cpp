#include "numerics/conversion.h"
#include "numerics/elementwise.h"
#include "numerics/leaf.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

using simd::Function;

Operator function(const char* name, Function f, DomainRule domain = {}) {
  return {.name = name,
          .draw = draw_unary,
          .domain = std::move(domain),
          .infer = same_type,
          .reference = [f](const Evaluation& x) {
            const DType working = is_float(x.dtype()) ? x.dtype() : DType::float32;
            return convert(apply(f, convert(x[0], working, x.profile()), x.profile()), x.dtype(),
                           x.profile());
          }};
}

/// The specification spells it log(exp(x) + 1), which overflows long before the result would.
Operator softplus() {
  Operator op = function("Softplus", Function::softplus);
  op.reference = [](const Evaluation& x) -> Lazies {
    const Lazy y = apply(Function::softplus, x[0], x.profile());
    const Lazy endless = scalar(x.dtype(), infinity);
    const Lazy overflows = equal(apply(Function::exp, x[0], x.profile()), endless);
    return select(overflows, either(y, endless), y);
  };
  return op;
}

}  // namespace

std::vector<Operator> elementary() {
  const DomainRule within_one = always({.low = -1, .high = 1});
  return {
      function("Sqrt", Function::sqrt, always(positive)),
      function("Exp", Function::exp),
      function("Log", Function::log, always(positive)),
      function("Erf", Function::erf, keeps_sign),
      function("Sigmoid", Function::sigmoid),
      softplus(),
      function("Sin", Function::sin),
      function("Cos", Function::cos),
      function("Tan", Function::tan),
      function("Asin", Function::asin, within_one),
      function("Acos", Function::acos, within_one),
      function("Atan", Function::atan, keeps_sign),
      function("Sinh", Function::sinh, keeps_sign),
      function("Cosh", Function::cosh),
      function("Tanh", Function::tanh, keeps_sign),
      function("Asinh", Function::asinh, keeps_sign),
      function("Acosh", Function::acosh, always({.low = 1})),
      function("Atanh", Function::atanh, within_one),
  };
}

}  // namespace opsmith::families
