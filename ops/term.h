#pragma once

#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace opsmith {

class GraphBuilder;

/// A value of a graph under construction, so that decompositions read like their formulas.
class Term {
 public:
  /// An operand that is left out.
  Term() = default;
  Term(GraphBuilder& builder, ValueId id) : builder_(&builder), id_(id) {}

  explicit operator bool() const { return id_ != absent; }
  ValueId id() const { return id_; }
  GraphBuilder& builder() const { return *builder_; }
  // By value: adding a node moves the graph's types.
  TensorType type() const;
  DType dtype() const { return type().dtype; }
  Shape shape() const { return type().shape; }
  int64_t rank() const { return type().rank(); }

  /// A scalar of this term's type, rounded to it.
  Term scalar(double value) const;
  Term constant(Tensor contents) const;

 private:
  GraphBuilder* builder_ = nullptr;
  ValueId id_ = absent;
};

/// Adds a node. The first operand must be present.
Term node(std::string_view op, const std::vector<Term>& operands, const Attributes& attributes = {});
std::vector<Term> nodes(std::string_view op, const std::vector<Term>& operands, const Attributes& attributes,
                        size_t result_count);

// These add no node where nothing would change.
Term cast(const Term& x, DType dtype);
Term reshape(const Term& x, const Shape& shape);
Term transpose(const Term& x, const Ints& permutation);
Term expand(const Term& x, const Shape& shape);
Term slice(const Term& x, int64_t axis, int64_t start, int64_t end);

Term where(const Term& condition, const Term& then, const Term& otherwise);
Term operator-(const Term& x);
Term operator+(const Term& a, const Term& b);
Term operator-(const Term& a, const Term& b);
Term operator*(const Term& a, const Term& b);
Term operator/(const Term& a, const Term& b);
Term operator<(const Term& a, const Term& b);
Term operator>(const Term& a, const Term& b);

}  // namespace opsmith
