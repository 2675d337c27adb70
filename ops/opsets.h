#pragma once

#include <algorithm>
#include <vector>

#include "ops/operator.h"

namespace opsmith {

/// The opsets that have the operator, in order.
inline std::vector<int> opsets_having(const Operator& op) {
  std::vector<int> opsets;
  for (int opset = oldest_opset; opset <= newest_opset(); ++opset) {
    if (op.signature_in(opset) != nullptr) opsets.push_back(opset);
  }
  return opsets;
}

/// The default opset, or the nearest to it that has the operator.
inline int usual_opset(const Operator& op) {
  const std::vector<int> opsets = opsets_having(op);
  return opsets.empty() ? default_opset : std::clamp(default_opset, opsets.front(), opsets.back());
}

}  // namespace opsmith
