#pragma once

#include "fuzz/request.h"
#include "graph/graph.h"

namespace opsmith {

/// A graph of one node on NCHW tensors, wrapped so that they come in, are worked on and go out in `layouts`.
/// Throws InvalidInput if it has no such tensors, or a layout is not one of their axes.
Graph packed(const Graph& plain, const Layouts& layouts);

}  // namespace opsmith
