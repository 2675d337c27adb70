#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "baselines/key.h"
#include "baselines/measurement.h"

namespace opsmith {

/// What one update measured of one case.
struct BaselineEntry {
  std::string date;     ///< UTC, as in ISO 8601.
  std::string version;  ///< Of the backend.
  Measurement measurement;
};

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

/// Adds these entries to the file's histories, and leaves the rest of it as it is. Other writers wait their
/// turn, and whenever this process dies the file is whole, old or new.
void append_baselines(const std::filesystem::path& path, const Baselines& updates);

}  // namespace opsmith
