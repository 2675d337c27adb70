#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "graph/graph.h"
#include "ops/signature.h"

namespace opsmith {

/// One node as its operator's record sees it: operand types, attributes with their defaults, and the
/// contents of operands that decide a shape.
class Call {
 public:
  /// Is told of each value that a shape depends on. It works out the contents, or throws NoReference.
  using Folder = std::function<void(ValueId)>;

  Call(const Graph& graph, const Node& node, Folder fold = {});

  const Node& node() const { return node_; }
  int opset() const { return node_.opset; }
  const Signature& signature() const { return signature_; }

  size_t operand_count() const { return node_.operands.size(); }
  bool has(size_t operand) const { return operand < operand_count() && node_.operands[operand] != absent; }
  const TensorType& type(size_t operand) const;
  DType dtype(size_t operand = 0) const { return type(operand).dtype; }
  const Shape& shape(size_t operand = 0) const { return type(operand).shape; }
  int64_t rank(size_t operand = 0) const { return type(operand).rank(); }
  /// Whether two operands are one value, as in x * x.
  bool same(size_t a, size_t b) const { return node_.operands[a] == node_.operands[b]; }

  /// An operand's contents. A shape rule that asks has them folded, so whatever a reference or
  /// decomposition needs as a constant, the shape rule must have asked for too.
  Tensor contents(size_t operand) const;
  /// The same, if they are known without folding.
  const std::optional<Tensor>& known_contents(size_t operand) const;

  size_t result_count() const { return node_.results.size(); }
  /// Not for shape rules, which decide it.
  const TensorType& result(size_t position = 0) const { return graph_.type(node_.results[position]); }

  // A parameter is an attribute, or the operand of that name, since opsets move them from one to the
  // other. Each getter throws InvalidInput if there is no value and no default.
  bool has(std::string_view name) const;
  int64_t integer(std::string_view name) const;
  double real(std::string_view name) const;
  std::string text(std::string_view name) const;
  Ints integers(std::string_view name) const;
  Reals reals(std::string_view name) const;
  Strings texts(std::string_view name) const;
  Tensor tensor(std::string_view name) const;
  DType dtype(std::string_view name) const;
  int64_t integer(std::string_view name, int64_t fallback) const;
  Ints integers(std::string_view name, Ints fallback) const;
  /// False where this opset has no such attribute.
  bool flag(std::string_view name) const { return integer(name, 0) != 0; }

  /// Parameters that name axes of a tensor of the given rank: checked, and counted from the front.
  int64_t axis(int64_t rank, std::string_view name = "axis") const;
  Ints axes(int64_t rank, std::string_view name = "axes") const;

 private:
  const Attribute* attribute(std::string_view name) const;
  Attribute parameter(std::string_view name, AttributeKind kind) const;

  const Graph& graph_;
  const Node& node_;
  const Signature& signature_;
  Folder fold_;
};

}  // namespace opsmith
