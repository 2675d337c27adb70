#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "report/summary.h"

namespace opsmith {

/// Writes the results of all shards of one run as one results folder. Before it touches `out`, it throws
/// InvalidInput if a shard is missing, repeated, unfinished or from another run.
Summary merge_results(std::span<const std::filesystem::path> shards,
                      const std::optional<std::filesystem::path>& out);

}  // namespace opsmith
