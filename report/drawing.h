#pragma once

#include <optional>
#include <span>

#include "graph/graph.h"
#include "report/json.h"
#include "runner/speed.h"

// The geometry of the page's pictures. Its template turns that into SVG.

namespace opsmith {

/// Boxes in layers from the inputs down, and the edges between them. Of a large graph, only the nodes that
/// lead up to the `marked` one, or else to the last.
Json graph_drawing(const Graph& graph, std::optional<size_t> marked);

/// One of a case's two times over its history, with this run last.
Json history_plot(const Speed& speed, Estimate Measurement::* time);

}  // namespace opsmith
