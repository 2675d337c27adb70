#include "ops/matmul.h"

#include <algorithm>

#include "ops/rules.h"

namespace opsmith {

std::pair<Shape, Shape> as_matrices(Shape a, Shape b) {
  if (a.size() == 1) a.insert(a.begin(), 1);
  if (b.size() == 1) b.push_back(1);
  return {a, b};
}

int64_t draw_columns(Draw& draw, const Shape& a, int64_t inner) {
  const int64_t longest = std::max({inner, element_count(a) / std::max<int64_t>(inner, 1), int64_t{1}});
  if (draw.choices().chance(0.02)) return 0;
  return draw.extent(std::min<int64_t>(256, 2 + (2 * draw.elements() / longest)));
}

std::pair<Shape, Shape> draw_matmul(Draw& draw, size_t right) {
  Choices& choices = draw.choices();
  const Shape a = draw.operand(0, {.min_rank = 1, .max_rank = 4});
  const int64_t inner = a.back();
  Shape b = a.size() > 2 && choices.chance(0.6) ? draw.narrowed({a.begin(), a.end() - 2}) : Shape{};
  if (a.size() <= 2 && choices.chance(0.2)) b.push_back(draw.extent(4));
  b.insert(b.end(), {inner, draw_columns(draw, a, inner)});
  return {a, draw.operand_shaped(right, choices.chance(0.1) ? Shape{inner} : b)};
}

Shape matmul_shape(const Call& call, size_t right) {
  require_rank(call, 0, 1);
  require_rank(call, right, 1);
  const auto [a, b] = as_matrices(call.shape(0), call.shape(right));
  require(a.back() == b.end()[-2], "the inner extents of {} and {} differ", call.shape(0), call.shape(right));
  Shape shape = broadcast_shapes({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
  if (call.rank(0) > 1) shape.push_back(a.end()[-2]);
  if (call.rank(right) > 1) shape.push_back(b.back());
  return shape;
}

}  // namespace opsmith
