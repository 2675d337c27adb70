#pragma once

#include <span>

#include "fuzz/stock.h"

namespace opsmith {

/// Adds nodes to a graph, each reading what is there already, until it has `nodes` of them. They are drawn
/// from `favourites`, from `motifs` and from the whole stock. Results that nothing reads become outputs.
Graph grown(Graph start, int64_t nodes, const Stock& stock, std::span<const Operator* const> favourites,
            std::span<const Graph> motifs, Choices& choices);

/// A motif in another opset and with another type for its first input, if it has such a form.
std::optional<Graph> adapted(const Graph& motif, int opset, std::optional<DType> dtype, const Stock& stock);

}  // namespace opsmith
