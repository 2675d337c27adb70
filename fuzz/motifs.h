#pragma once

#include <filesystem>
#include <vector>

#include "graph/graph.h"

namespace opsmith {

/// The patterns that optimisers match, from fuzz/motifs/.
const std::vector<Graph>& library_motifs();

/// The user's graphs in standard operators, with long axes shortened where they allow it. One that opsmith
/// cannot evaluate is left out. Throws InvalidInput for an unreadable one, or if none is left.
std::vector<Graph> corpus_motifs(const std::vector<std::filesystem::path>& paths, int64_t mean_elements);

}  // namespace opsmith
