#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "runner/options.h"
#include "runner/source.h"

namespace opsmith {

/// How files become cases.
struct FileOptions : ReadOptions {
  uint64_t seed = 0;
  /// Holds `inputs/` and `outputs/`, which take the place of a model's own data sets.
  std::optional<std::filesystem::path> data;
};

/// A case for each file, named by its path. Its inputs depend on the seed and the graph alone.
CaseSource file_cases(std::vector<std::filesystem::path> files, const FileOptions& reading,
                      const RunOptions& options);

}  // namespace opsmith
