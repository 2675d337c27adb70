#pragma once

#include <functional>
#include <map>
#include <vector>

#include "graph/graph.h"
#include "numerics/lazy.h"
#include "numerics/profile.h"

namespace opsmith {

/// The intervals of the `wanted` values of a graph that is lowered to references; they are computed as they
/// are read. Where `restarts` has a value, its consumers start from that rather than from its own interval.
std::vector<Lazy> evaluate(const Graph& graph, std::vector<Lazy> inputs, const std::vector<ValueId>& wanted,
                           const Profile& profile, const std::map<ValueId, Lazy>& restarts = {});

/// The one value that a node's result can have. It asks for the contents of only those operands that it
/// reads, so Shape asks for none. Throws NoReference where rounding leaves a choice.
Tensor fold(const Graph& graph, ValueId result, const std::function<Tensor(ValueId)>& contents_of);

}  // namespace opsmith
