#include "ops/rules.h"

#include <algorithm>

namespace opsmith {

void draw_unary(Draw& draw) { draw.operand(0); }

void draw_broadcast(Draw& draw, size_t count) {
  Shape common = draw.wished_shape(0) != nullptr ? Shape{} : draw.shape();
  for (size_t position = 0; position < draw.wished_shape_count(); ++position) {
    common = broadcast_shapes(common, *draw.wished_shape(position));
  }
  // Most often one operand has the whole shape; otherwise each stretches along other axes.
  Choices& choices = draw.choices();
  const size_t whole = choices.chance(0.8) ? choices.below(count) : count;
  for (size_t position = 0; position < count; ++position) {
    draw.operand_shaped(position, position == whole || choices.chance(0.35) ? common : draw.narrowed(common));
  }
}

size_t draw_operand_count(Draw& draw) {
  if (draw.wished_shape_count() > 1) return draw.wished_shape_count();
  return draw.choices().pick<size_t>({1, 2, 2, 2, 3, 3, 4, 9});
}

void draw_variadic(Draw& draw) { draw_broadcast(draw, draw_operand_count(draw)); }

Shape common_shape(const Call& call) {
  Shape shape;
  for (size_t operand = 0; operand < call.operand_count(); ++operand) {
    if (call.has(operand)) shape = broadcast_shapes(shape, call.shape(operand));
  }
  return shape;
}

Types same_type(const Call& call) { return call.type(0); }
Types broadcast_type(const Call& call) { return TensorType{call.dtype(), common_shape(call)}; }
Types broadcast_bool(const Call& call) { return TensorType{DType::boolean, common_shape(call)}; }

void require_rank(const Call& call, size_t operand, int64_t lowest, int64_t highest) {
  if (call.rank(operand) >= lowest && call.rank(operand) <= highest) return;
  const std::string ranks = lowest == highest              ? std::to_string(lowest)
                            : highest == int64_t{max_rank} ? fmt::format("{} or more", lowest)
                                                           : fmt::format("{} to {}", lowest, highest);
  fail("'{}' must have rank {}, not shape {}", call.signature().operand(operand)->name, ranks,
       call.shape(operand));
}

std::string require_choice(const Call& call, std::string_view name, const Strings& options) {
  std::string value = call.text(name);
  require(std::ranges::contains(options, value), "'{}' must be one of {}, not '{}'", name,
          fmt::join(options, ", "), value);
  return value;
}

}  // namespace opsmith
