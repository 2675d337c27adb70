#include "numerics/conversion.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

/// Out of an integer type's range, a float may become anything, which would check nothing.
Domain cast_domain(const Call& call, size_t operand, const Domain& result) {
  const DType to = call.result().dtype;
  if (operand != 0 || to == DType::boolean) return {};
  if (!is_float(call.dtype()) || !is_integer(to)) return result;
  const Domain whole = result.nonzero ? result & Domain{.low = 1} : result;
  return whole & Domain{static_cast<double>(lowest_integer(to)), static_cast<double>(highest_integer(to))};
}

Lazies converted(const Evaluation& x) {
  return convert(x[0], x.result().dtype, x.profile(), x.integer("saturate", 1) != 0);
}

void draw_saturate(Draw& draw, DType to) {
  if (is_float(to) && info(to).bits == 8) draw.flag("saturate");
}

}  // namespace

std::vector<Operator> casts() {
  return {
      {
          .name = "Cast",
          .attribute_aliases = {{"dst_type", "to"}},
          .draw =
              [](Draw& draw) {
                draw_unary(draw);
                const Formal& result = draw.signature().results[0];
                const DType to = draw.choices().pick(draw.preferred(result, result.dtypes));
                draw.parameter("to", as_attribute(to));
                draw_saturate(draw, to);
              },
          .domain = cast_domain,
          .infer = [](const Call& call) { return TensorType{call.dtype("to"), call.shape()}; },
          .reference = converted,
      },
      {
          .name = "CastLike",
          .draw =
              [](Draw& draw) {
                draw_unary(draw);
                draw.operand(1, {.share = 0.001});
                draw_saturate(draw, draw.dtype(1));
              },
          .domain = cast_domain,
          .infer = [](const Call& call) { return TensorType{call.dtype(1), call.shape()}; },
          .reference = converted,
      },
  };
}

}  // namespace opsmith::families
