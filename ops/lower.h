#pragma once

#include <functional>
#include <vector>

#include "graph/graph.h"

namespace opsmith {

struct Operator;
struct Profile;

struct Lowered {
  /// Has the source's inputs and outputs, in order and by name, each in its `storage_type`.
  Graph graph;
  /// For each value of the source, the value that stands for it.
  std::vector<ValueId> values;
};

/// For an emitter: decomposes every operator that `keeps` turns down, in the graph's own opset. Throws
/// NoReference where there is no decomposition.
Lowered lower(const Graph& graph, const std::function<bool(const Operator&)>& keeps);

/// For the oracle: decomposes down to operators that have a reference.
Lowered lower_to_references(const Graph& graph, const Profile& profile);

}  // namespace opsmith
