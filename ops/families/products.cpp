#include "numerics/products.h"

#include <algorithm>

#include "numerics/movement.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

/// As NumPy's matmul takes them: a vector is a row on the left and a column on the right.
std::pair<Shape, Shape> as_matrices(Shape a, Shape b) {
  if (a.size() == 1) a.insert(a.begin(), 1);
  if (b.size() == 1) b.push_back(1);
  return {a, b};
}

void draw_matmul(Draw& draw) {
  Choices& choices = draw.choices();
  const Shape a = draw.operand(0, {.min_rank = 1, .max_rank = 4});
  const int64_t inner = a.back();
  const int64_t longest = std::max({inner, element_count(a) / std::max<int64_t>(inner, 1), int64_t{1}});
  Shape b = a.size() > 2 && choices.chance(0.6) ? draw.narrowed({a.begin(), a.end() - 2}) : Shape{};
  if (a.size() <= 2 && choices.chance(0.2)) b.push_back(draw.extent(4));
  const int64_t columns =
      choices.chance(0.02) ? 0 : draw.extent(std::min<int64_t>(256, 2 + (2 * draw.elements() / longest)));
  b.insert(b.end(), {inner, columns});
  draw.operand_shaped(1, choices.chance(0.1) ? Shape{inner} : b);
}

Types matmul_type(const Call& call) {
  require_rank(call, 0, 1);
  require_rank(call, 1, 1);
  const auto [a, b] = as_matrices(call.shape(0), call.shape(1));
  require(a.back() == b.end()[-2], "the inner extents of {} and {} differ", call.shape(0), call.shape(1));
  Shape shape = broadcast_shapes({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
  if (call.rank(0) > 1) shape.push_back(a.end()[-2]);
  if (call.rank(1) > 1) shape.push_back(b.back());
  return TensorType{call.dtype(), shape};
}

}  // namespace

std::vector<Operator> products() {
  return {{
      .name = "MatMul",
      .aliases = {"BatchMatMul"},
      .draw = draw_matmul,
      .domain = keeps_sign,
      .infer = matmul_type,
      .reference =
          [](const Evaluation& x) {
            const auto [a, b] = as_matrices(x.shape(0), x.shape(1));
            return reshaped(matrix_product(reshaped(x[0], a), reshaped(x[1], b), x.profile()),
                            x.result().shape);
          },
      .terms = [](const Call& call) { return call.shape().back(); },
  }};
}

}  // namespace opsmith::families
