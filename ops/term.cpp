#include "ops/term.h"

#include <algorithm>

#include "ops/builder.h"

namespace opsmith {

TensorType Term::type() const { return builder_->type(id_); }
Term Term::scalar(double value) const { return constant(Tensor::filled({dtype(), {}}, value)); }
Term Term::constant(Tensor contents) const { return {*builder_, builder_->constant(std::move(contents))}; }

std::vector<Term> nodes(std::string_view op, const std::vector<Term>& operands, const Attributes& attributes,
                        size_t result_count) {
  GraphBuilder& builder = operands.front().builder();
  std::vector<ValueId> ids(operands.size());
  std::ranges::transform(operands, ids.begin(), &Term::id);
  std::vector<Term> results;
  for (const ValueId id : builder.add(op, std::move(ids), attributes, result_count))
    results.emplace_back(builder, id);
  return results;
}

Term node(std::string_view op, const std::vector<Term>& operands, const Attributes& attributes) {
  return nodes(op, operands, attributes, 1).front();
}

Term cast(const Term& x, DType dtype) {
  return x.dtype() == dtype ? x : node("Cast", {x}, {{"to", as_attribute(dtype)}});
}

Term reshape(const Term& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  // To Reshape, 0 means "as before" unless a flag says otherwise, which opset 13 lacks.
  if (element_count(shape) == 0 && x.type().size() == 0) return x.constant(Tensor({x.dtype(), shape}));
  return node("Reshape", {x}, {{"shape", shape}});
}

Term transpose(const Term& x, const Ints& permutation) {
  return permutation == first_integers(x.rank()) ? x : node("Transpose", {x}, {{"perm", permutation}});
}

Term expand(const Term& x, const Shape& shape) {
  return x.shape() == shape ? x : node("Expand", {x}, {{"shape", shape}});
}

Term slice(const Term& x, int64_t axis, int64_t start, int64_t end) {
  if (start == 0 && end == x.shape()[normalize_axis(axis, x.rank())]) return x;
  return node("Slice", {x}, {{"starts", start}, {"ends", end}, {"axes", axis}});
}

Term where(const Term& condition, const Term& then, const Term& otherwise) {
  return node("Where", {condition, then, otherwise});
}
Term operator-(const Term& x) { return node("Neg", {x}); }
Term operator+(const Term& a, const Term& b) { return node("Add", {a, b}); }
Term operator-(const Term& a, const Term& b) { return node("Sub", {a, b}); }
Term operator*(const Term& a, const Term& b) { return node("Mul", {a, b}); }
Term operator/(const Term& a, const Term& b) { return node("Div", {a, b}); }
Term operator<(const Term& a, const Term& b) { return node("Less", {a, b}); }
Term operator>(const Term& a, const Term& b) { return node("Greater", {a, b}); }

}  // namespace opsmith
