#include "runner/machine.h"

#include <fmt/format.h>
#include <malloc.h>
#include <sched.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <limits>
#include <optional>
#include <thread>
#include <vector>

namespace opsmith {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kibibyte = 1024;

/// Nothing if the file is missing, or says `max`.
std::optional<int64_t> first_number(const fs::path& file) {
  int64_t number = 0;
  return std::ifstream(file) >> number ? std::optional(number) : std::nullopt;
}

std::optional<int64_t> number_after(std::string_view key, const fs::path& file) {
  std::ifstream text(file);
  int64_t number = 0;
  for (std::string word; text >> word;) {
    if (word == key && text >> number) return number;
  }
  return std::nullopt;
}

/// This process's control group and those above it, in version 1's hierarchy for `controller` and in
/// version 2's. In a container only the top one exists, and is the container's own.
std::vector<fs::path> control_groups(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> groups;
  std::ifstream lines(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(lines, id, ':') && std::getline(lines, controllers, ':') && std::getline(lines, path)) {
    if (!controllers.empty() && !(',' + controllers + ',').contains(',' + controller + ',')) continue;
    groups.push_back(root / "sys/fs/cgroup" / controllers);
    for (const fs::path& part : fs::path(path).relative_path()) groups.push_back(groups.back() / part);
  }
  return groups;
}

std::optional<int64_t> core_quota(const fs::path& group) {
  int64_t quota = 0;
  int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> quota >> period)) {
    quota = first_number(group / "cpu.cfs_quota_us").value_or(0);
    period = first_number(group / "cpu.cfs_period_us").value_or(0);
  }
  return quota > 0 && period > 0 ? std::optional((quota + period - 1) / period) : std::nullopt;
}

std::optional<int64_t> memory_left(const fs::path& group, const char* limit_file, const char* usage_file,
                                   const std::string& stat_prefix) {
  const std::optional<int64_t> limit = first_number(group / limit_file);
  if (!limit) return std::nullopt;
  // Cached files count as used, but give way.
  const int64_t cached = number_after(stat_prefix + "inactive_file", group / "memory.stat").value_or(0) +
                         number_after(stat_prefix + "active_file", group / "memory.stat").value_or(0);
  const int64_t used = first_number(group / usage_file).value_or(0) - cached;
  return *limit - std::clamp<int64_t>(used, 0, *limit);
}

double cpu_seconds(const rusage& usage) {
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         (static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6);
}

}  // namespace

int usable_cores(const fs::path& root) {
  cpu_set_t allowed;
  int64_t cores = std::thread::hardware_concurrency();
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
  for (const fs::path& group : control_groups(root, "cpu"))
    cores = std::min(cores, core_quota(group).value_or(cores));
  return static_cast<int>(std::max<int64_t>(cores, 1));
}

int64_t available_memory(const fs::path& root) {
  const std::optional<int64_t> free = number_after("MemAvailable:", root / "proc/meminfo");
  int64_t bytes = free ? *free * kibibyte : std::numeric_limits<int64_t>::max();
  for (const fs::path& group : control_groups(root, "memory")) {
    bytes = std::min(
        {bytes, memory_left(group, "memory.max", "memory.current", "").value_or(bytes),
         memory_left(group, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_").value_or(bytes)});
  }
  return bytes;
}

Usage usage_so_far() {
  rusage own{};
  rusage children{};
  getrusage(RUSAGE_SELF, &own);
  getrusage(RUSAGE_CHILDREN, &children);
  // Our own ru_maxrss would start from that of whichever program started this one.
  return {.own_cpu_seconds = cpu_seconds(own),
          .children_cpu_seconds = cpu_seconds(children),
          .own_peak_bytes = number_after("VmHWM:", "/proc/self/status").value_or(0) * kibibyte,
          .children_peak_bytes = children.ru_maxrss * kibibyte};
}

std::string bytes_text(int64_t bytes) {
  const double mebibytes = static_cast<double>(bytes) / (kibibyte * kibibyte);
  return mebibytes < kibibyte ? fmt::format("{:.0f} MiB", mebibytes)
                              : fmt::format("{:.1f} GiB", mebibytes / kibibyte);
}

void keep_heap_warm() {
  constexpr int mebibyte = kibibyte * kibibyte;
  mallopt(M_MMAP_THRESHOLD, 32 * mebibyte);
  mallopt(M_TRIM_THRESHOLD, 64 * mebibyte);
  mallopt(M_TOP_PAD, 64 * mebibyte);  // Or a thread's heap is unmapped each time that it empties.
}

void trim_heap() { malloc_trim(0); }

void limit_heap(int64_t bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  const int64_t mapped = number_after("VmData:", "/proc/self/status").value_or(0) * kibibyte;
  limit.rlim_cur = std::min<rlim_t>(limit.rlim_cur, mapped + bytes);
  setrlimit(RLIMIT_DATA, &limit);
}

}  // namespace opsmith
