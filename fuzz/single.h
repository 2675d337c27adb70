#pragma once

#include <vector>

#include "ops/operator.h"

namespace opsmith {

/// The first opset of each version of the operator, and the default one.
std::vector<int> opsets_of(const Operator& op);

/// Draws a graph of one node. Throws InvalidInput if the draw and the wishes break a rule together.
Graph single_node(const Operator& op, int opset, const Wishes& wishes, Choices& choices);

}  // namespace opsmith
