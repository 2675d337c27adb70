#include "ops/operator.h"

#include <algorithm>

#include "ops/builder.h"

namespace opsmith {

Term Expansion::constant(Tensor contents) const { return {builder_, builder_.constant(std::move(contents))}; }

const Signature* Operator::signature_in(int opset) const {
  return signature ? &*signature : versions->in(opset);
}

std::string Operator::parameter_name(const std::string& spelling) const {
  const auto alias = attribute_aliases.find(spelling);
  return alias == attribute_aliases.end() ? spelling : alias->second;
}

Tensor Operator::operand_from(const Formal& formal, const Attribute& value, DType dtype) const {
  if (const auto* tensor = std::get_if<Tensor>(&value)) return *tensor;
  const bool is_scalar = std::ranges::contains(scalar_operands, formal.name);
  const auto type_for = [&](const auto& elements) {
    return TensorType{dtype, is_scalar ? Shape{} : Shape{std::ssize(elements)}};
  };
  if (is_float(dtype)) {
    const auto reals = std::get<Reals>(convert(value, AttributeKind::reals));
    return Tensor::of_reals(type_for(reals), reals);
  }
  const auto integers = std::get<Ints>(convert(value, AttributeKind::integers));
  Tensor tensor = Tensor::of_integers(type_for(integers), integers);
  require(tensor.integers() == integers, "{} does not fit {}", attribute_text(value), dtype);
  return tensor;
}

}  // namespace opsmith
