#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "ops/operator.h"
#include "runner/options.h"

namespace opsmith {

/// A type for each of a signature's type names.
using Binding = std::map<std::string, DType>;

/// For `Wishes::prefers`.
std::function<bool(const Formal&, DType)> preference_for(const Binding& binding);

/// The opsets, and the types of each version of each standard operator, that a backend does not refuse.
class Support {
 public:
  /// Tries them all on the backend, or reads what that gave before for the same build and options.
  static Support of(const RunOptions& options);

  const std::set<int>& opsets() const { return opsets_; }
  /// Empty if it lacks the operator.
  const std::vector<Binding>& bindings(const Operator& op, int opset) const;
  bool allows(const Graph& graph) const;

 private:
  static Support probe(RunOptions options);

  std::set<int> opsets_;
  std::map<std::string, std::vector<Binding>> bindings_;  ///< By the like of `Add-14`.
};

}  // namespace opsmith
