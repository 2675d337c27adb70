#pragma once

#include <optional>
#include <vector>

#include "fuzz/request.h"
#include "ops/operator.h"

namespace opsmith {

/// What the graphs of one request may be made of: its opsets, its sizes, and what its backend supports.
class Stock {
 public:
  explicit Stock(const FuzzRequest& request);

  const std::vector<int>& opsets() const { return opsets_; }
  /// The standard operators that some opset has.
  const std::vector<const Operator*>& operators() const { return operators_; }
  bool has(const Operator& op, int opset) const;
  int64_t operand_elements() const { return operand_elements_; }

  bool admits(const Graph& graph) const;
  /// The graph that a draft makes, if that is sound and admitted.
  std::optional<Graph> admitted(const Graph& draft) const;

  /// One node whose first operands have these types, if this draw finds an admitted one.
  std::optional<Graph> draw_node(const Operator& op, int opset, Wishes wishes, Choices& choices) const;

 private:
  std::shared_ptr<const Support> support_;
  std::vector<int> opsets_;
  std::vector<const Operator*> operators_;
  int64_t operand_elements_;
  int64_t most_elements_;
};

/// Contents for a constant: ordinary values of its domain or, with that chance, all 0, 1, -1 or the like.
Tensor draw_contents(const TensorType& type, const Domain& domain, double special, Choices& choices);

}  // namespace opsmith
