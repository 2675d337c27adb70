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

/// Whether new nodes keep to the operators and types that ONNX has in the graph's own opset.
enum class Schemas : uint8_t { obeyed, ignored };

/// For an emitter: decomposes every operator that `keeps` turns down. Throws NoReference where there is no
/// decomposition.
Lowered lower(const Graph& graph, const std::function<bool(const Operator&)>& keeps,
              Schemas schemas = Schemas::obeyed);

/// For the oracle: decomposes down to operators that have a reference.
Lowered lower_to_references(const Graph& graph, const Profile& profile);

}  // namespace opsmith
