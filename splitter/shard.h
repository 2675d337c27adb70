#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "composite/model.h"

namespace opsmith {

/// One of `count` parts of a run, numbered from 0.
struct Shard {
  uint64_t index = 0;
  uint64_t count = 1;

  /// `I/N`. Throws InvalidInput.
  static Shard parse(std::string_view text);
  std::string text() const;

  /// Numbered cases are dealt out in turn: case k goes to shard k mod N.
  uint64_t share_of(uint64_t cases) const { return (cases / count) + (index < cases % count ? 1 : 0); }
  uint64_t case_at(uint64_t position) const { return index + (position * count); }
};

/// A shard for each cost, so that the heaviest shard is light: dearest first, each to the lightest so far.
/// Equal costs go in the order given.
std::vector<uint64_t> balance(std::span<const int64_t> costs, uint64_t shard_count);

/// The shard's part of `files`, in the order given, balanced by estimated cost. The partition depends on the
/// files alone: not on their order, on how their paths are spelled, or on where the tree lies.
std::vector<std::filesystem::path> files_of(const Shard& shard,
                                            const std::vector<std::filesystem::path>& files,
                                            const ReadOptions& reading, int threads);

}  // namespace opsmith
