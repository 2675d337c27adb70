#pragma once

#include <boost/container/flat_map.hpp>
#include <boost/container/small_vector.hpp>
#include <functional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "ops/operator.h"
#include "runner/options.h"

namespace opsmith {

/// A type for each of a signature's type names.
using Binding = boost::container::small_flat_map<std::string, DType, 4>;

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
  std::unordered_map<const Signature*, std::vector<Binding>> bindings_;
};

}  // namespace opsmith
