#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "composite/model.h"
#include "splitter/durations.h"
#include "splitter/shard.h"

namespace opsmith {

/// A shard for each cost, so that the heaviest shard is light: dearest first, each to the lightest so far.
/// Equal costs go in the order given.
std::vector<uint64_t> balance(std::span<const int64_t> costs, uint64_t shard_count);

struct Splitting {
  /// Equal runs of the sorted paths, as in AKG. Otherwise shards are balanced by cost.
  bool is_contiguous = false;
  Durations durations;  ///< They take the place of estimates, and give the other estimates their scale.
};

struct Part {
  std::vector<std::filesystem::path> files;  ///< In the order given.
  std::string plan;                          ///< The same for all shards that split the same files alike.
};

/// The shard's part of `files`. The partition depends on the files alone: not on their order, on how their
/// paths are spelled, or on where the tree lies.
Part part_of(const Shard& shard, const std::vector<std::filesystem::path>& files, const Splitting& splitting,
             const ReadOptions& reading, int threads);

}  // namespace opsmith
