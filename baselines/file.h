#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "runner/result.h"

namespace opsmith {

struct BaselineSeries {
  std::string name;                    ///< The case's, at its last update. For people only.
  std::vector<BaselineEntry> history;  ///< Oldest first, and never empty. The last one is the baseline.
};

using Baselines = std::map<BaselineKey, BaselineSeries>;

constexpr size_t kept_updates = 10;

/// A file that is missing or empty holds none. Throws InvalidInput for any other that is no baseline file.
Baselines read_baselines(const std::filesystem::path& path);

/// Throws what `append_baselines` would for a file that cannot be updated, but before the work of timing.
void require_updatable(const std::filesystem::path& path);

/// Adds these entries to the file's histories, unless they are there, and leaves the rest of it as it is.
/// Other writers wait their turn, and whenever this process dies the file is whole, old or new.
void append_baselines(const std::filesystem::path& path, const Baselines& updates);

/// The same for the speeds of those results that have one. Gives the number of distinct graphs.
size_t record_speeds(const std::filesystem::path& path, std::span<const Result> results);

}  // namespace opsmith
