#pragma once

#include <cstdint>
#include <filesystem>

#include "report/summary.h"

namespace opsmith {

/// Fills a finding's folder from its example's evidence, if there is any. Tensors that would take more than
/// `room` bytes are left out. Gives about how many bytes they took.
int64_t write_finding(const std::filesystem::path& folder, const Group& finding, const Evidence* evidence,
                      const RunInfo& run, int64_t room);

}  // namespace opsmith
