#include "ops/quantisation.h"

namespace opsmith {

Domain whole_range(DType dtype) {
  if (!is_integer(dtype) || info(dtype).bits > 16) return {};
  return {static_cast<double>(lowest_integer(dtype)), static_cast<double>(highest_integer(dtype))};
}

double draw_scale(Draw& draw, size_t position, double low) {
  const bool is_exact = info(draw.dtype(position)).bits == 16 || draw.choices().chance(0.3);
  return is_exact ? low : low * (1 + draw.choices().fraction());
}

void require_paired(const Call& call, size_t scale, size_t zero_point) {
  if (!call.has(zero_point) || (is_per_tensor(call.shape(scale)) && is_per_tensor(call.shape(zero_point))))
    return;
  require(call.shape(scale) == call.shape(zero_point), "'{}' must have the shape of its scale, {}, not {}",
          call.signature().operand(zero_point)->name, call.shape(scale), call.shape(zero_point));
}

Term centred(const Term& x, const Term& zero_point, DType dtype) {
  return zero_point ? cast(x, dtype) - cast(zero_point, dtype) : cast(x, dtype);
}

Term quantised(const Term& steps, const Term& zero_point, DType to, bool saturate) {
  Term y = cast(is_float(to) ? steps : node("Round", {steps}), DType::float32);
  if (zero_point) y = y + cast(zero_point, DType::float32);
  if (is_float(to)) return node("Cast", {y}, {{"to", as_attribute(to)}, {"saturate", saturate ? 1 : 0}});
  // The sum is whole already; rounding it tells the oracle, whose bounds on a sum are not.
  const Domain range = whole_range(to);
  return cast(node("Min", {node("Max", {node("Round", {y}), y.scalar(range.low)}), y.scalar(range.high)}),
              to);
}

}  // namespace opsmith
