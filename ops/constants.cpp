#include "ops/constants.h"

namespace opsmith {

void draw_constant(Draw& draw, size_t position, const Shape& shape, const std::function<double()>& value) {
  const Shape* const given = draw.wished_shape(position);
  const TensorType type{draw.dtype(position), given != nullptr ? *given : shape};
  validate(type.shape);
  const Tensor contents(type);
  for (int64_t i = 0; i < contents.size(); ++i) contents.set_real(i, value());
  draw.constant(position, contents);
}

Term counting(const Expansion& x, const Shape& shape) {
  return x.constant(Tensor::of_integers({DType::int64, shape}, first_integers(element_count(shape))));
}

}  // namespace opsmith
