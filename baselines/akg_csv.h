#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "baselines/file.h"

namespace opsmith {

struct Imported {
  Baselines baselines;
  int64_t by_name = 0;  ///< Series with no graph of their own, which no check will ever use.
  int64_t untimed = 0;  ///< Rows with no time, which are left out.
};

/// The times in AKG's `profiling_base.csv`, each under the digest of the one of `graphs` that has its
/// kernel's name. Throws InvalidInput, naming the file, the line and the cause.
Imported read_akg_csv(const std::filesystem::path& file, const std::vector<std::filesystem::path>& graphs,
                      const std::string& machine, const std::string& backend);

}  // namespace opsmith
