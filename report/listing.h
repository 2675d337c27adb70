#pragma once

#include <string>

#include "graph/graph.h"

namespace opsmith {

/// A small graph for people: its opset, its inputs and constants with their first elements, and a line a
/// node.
std::string graph_listing(const Graph& graph);

}  // namespace opsmith
