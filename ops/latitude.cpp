#include "ops/latitude.h"

#include <algorithm>

#include "numerics/rounding.h"

namespace opsmith {
namespace {

Term real_scalar(const Term& beside, double value) {
  return beside.constant(Tensor::filled({DType::float64, {}}, value));
}

/// Casting NaN to an integer is undefined, so the oracle lets it be any.
Term any_integer(const Term& beside, DType dtype) { return cast(real_scalar(beside, not_a_number), dtype); }

bool is_half(DType dtype) { return is_float(dtype) && info(dtype).bits == 16; }

}  // namespace

Term hull(const Term& a, const Term& b) {
  return where(cast(any_integer(a, DType::uint8), DType::boolean), a, b);
}

Term anything(const Term& like) {
  if (is_integer(like.dtype())) return any_integer(like, like.dtype());
  const Term top = like.scalar(infinity);
  return hull(hull(-top, top), like.scalar(not_a_number));
}

Term either(const Expansion& call, const Term& usual, const Form& other) {
  return call.profile() == nullptr ? usual : hull(usual, other());
}

Term either_where(const Expansion& call, const Term& usual, const Form& condition, const Form& other) {
  if (call.profile() == nullptr) return usual;
  const Term wider = hull(usual, other());
  return where(condition(), wider, usual);
}

Term undefined(const Expansion& call, const Term& usual) {
  return either(call, usual, [&] { return anything(usual); });
}

Term loosened(const Expansion& call, const Term& x, double relative) {
  if (call.profile() == nullptr) return x;
  const double ulp = info(x.dtype()).format.epsilon();
  const double error = std::max(std::ceil(relative / ulp), 1.0) * ulp;
  const Term below = x.scalar(1 - error);
  return x * hull(below, x.scalar(1 + error));
}

Term coefficient(const Term& like, double value) {
  const Tensor rounded = Tensor::filled({like.dtype(), {}}, value);
  if (rounded.real(0) == value) return like.constant(rounded);
  // Not every compiler has float64.
  const DType source = static_cast<float>(value) == value ? DType::float32 : DType::float64;
  return cast(like.constant(Tensor::filled({source, {}}, value)), like.dtype());
}

Term attribute(const Expansion& call, const char* name, const Term& like) {
  const Term stored = coefficient(like, call.real(name));
  if (like.dtype() != DType::float64 || call.node().attributes.contains(name)) return stored;
  const double decimal = std::stod(fmt::to_string(static_cast<float>(call.real(name))));
  return decimal == call.real(name) ? stored : either(call, stored, [&] { return like.scalar(decimal); });
}

DType working_type(const Expansion& call, DType dtype) {
  return accumulator_of(dtype, call.profile() != nullptr ? *call.profile() : portable_profile());
}

Term narrowed(const Expansion& call, const Term& x, DType dtype) {
  const bool was_wider = is_half(dtype) && x.dtype() != dtype;
  return cast(was_wider ? loosened(call, x, info(dtype).format.epsilon()) : x, dtype);
}

Term stepwise(const Expansion& call, const Term& x, const std::function<Term(const Term&)>& formula) {
  const Term y = formula(x);
  if (call.profile() == nullptr || call.profile()->keeps_wide || !is_half(x.dtype())) return y;
  return hull(y, cast(formula(cast(x, DType::float32)), x.dtype()));
}

Term reduce_over(std::string_view op, const Term& x, const Ints& axes) {
  return axes.empty() ? x : node(op, {x}, {{"axes", axes}});
}

}  // namespace opsmith
