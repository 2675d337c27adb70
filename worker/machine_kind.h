#pragma once

#include <string>

namespace opsmith::worker {

/// The processor, its widest vectors and its number of cores: `AMD EPYC (25/1), avx2, 8 cores`. Empty if the
/// file lists no processor. Baselines are stored under it, so it may not change between releases.
std::string machine_kind(const std::string& cpuinfo = "/proc/cpuinfo");

}  // namespace opsmith::worker
