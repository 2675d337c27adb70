#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

namespace opsmith {

// `root` is where /proc and /sys are found.

/// The cores that this process may use, by its affinity and its control groups' quotas.
int usable_cores(const std::filesystem::path& root = "/");

/// The bytes that this process and its children can still take without swapping or meeting a control group's
/// limit.
int64_t available_memory(const std::filesystem::path& root = "/");

/// What this process, and the children that it has waited for, have used so far.
struct Usage {
  double own_cpu_seconds = 0;
  double children_cpu_seconds = 0;
  int64_t own_peak_bytes = 0;
  int64_t children_peak_bytes = 0;  ///< Of the largest.
};

Usage usage_so_far();

/// `300 MiB`, `1.5 GiB`.
std::string bytes_text(int64_t bytes);

/// Has the allocator keep what one case frees for the next, since faulting pages in again is dear.
void keep_heap_warm();

/// Gives the system what is free, even below blocks that are still in use.
void trim_heap();

/// Makes this process's allocations fail past this much more, where the kernel would grant them and then kill
/// it.
void limit_heap(int64_t bytes);

}  // namespace opsmith
