#pragma once

#include <string>

#include "graph/graph.h"

namespace opsmith {

/// A hash of what the graph computes: operators, attributes, types, constants and wiring, but no names.
std::string graph_digest(const Graph& graph);

}  // namespace opsmith
