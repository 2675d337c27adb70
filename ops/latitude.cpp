#include "ops/latitude.h"

namespace opsmith {

Term either(const Term& a, const Term& b) {
  // NaN has no integer value, so the oracle leaves this condition open.
  const Term nan = a.constant(Tensor::filled({DType::float32, {}}, not_a_number));
  return where(cast(cast(nan, DType::int8), DType::boolean), a, b);
}

Term anything(const Term& like) {
  return either(either(like.scalar(-infinity), like.scalar(infinity)), like.scalar(not_a_number));
}

Term coefficient(const Expansion& x, const Term& like, double value) {
  if (x.profile() == nullptr || Tensor::filled({like.dtype(), {}}, value).real(0) == value)
    return like.scalar(value);
  return cast(x.constant(Tensor::filled({DType::float64, {}}, value)), like.dtype());
}

}  // namespace opsmith
