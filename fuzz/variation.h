#pragma once

#include "fuzz/stock.h"

namespace opsmith {

/// The graph with one thing changed: a type, an extent, a rank, a broadcast, an attribute, an operator, the
/// order of operands, a constant, a no-op or a second consumer. It stays as it is if no change that is drawn
/// leaves it valid, with at most `most_nodes`.
Graph varied(const Graph& graph, const Stock& stock, int64_t most_nodes, Choices& choices);

}  // namespace opsmith
