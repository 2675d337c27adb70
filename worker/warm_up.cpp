#include "worker/warm_up.h"

#include <malloc.h>
#include <sys/resource.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <memory>
#include <random>
#include <string_view>

namespace opsmith::worker {
namespace {

using Clock = std::chrono::steady_clock;

/// How a kernel's buffers lie to one another can change its time by a fifth, and would otherwise be fixed by
/// which cases happened to run before it.
void scatter_heap() {
  // A block of each order of size, since an allocator keeps the orders apart.
  static std::array<std::unique_ptr<std::byte[]>, 12> blocks;
  static std::minstd_rand sizes(Clock::now().time_since_epoch().count());
  blocks = {};
  for (size_t most = 256; auto& block : blocks) {
    block = std::make_unique_for_overwrite<std::byte[]>(sizes() % most);
    most *= 2;
  }
}

/// Whether a large buffer gets fresh pages would otherwise depend on what the heap happens to have free. With
/// glibc's thread cache on, a heap that gives nothing back can grow without end.
void keep_freed_memory() {
  const char* const tunables = std::getenv("GLIBC_TUNABLES");
  if (tunables == nullptr || !std::string_view(tunables).contains("tcache_count=0")) return;
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
}

long page_faults() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_minflt;
}

}  // namespace

void warm_up(const std::function<void()>& run) {
  constexpr int most_runs = 16;
  constexpr std::chrono::milliseconds patience{500};
  constexpr long few_faults = 16;
  keep_freed_memory();
  scatter_heap();
  const Clock::time_point start = Clock::now();
  for (int runs = 0, clean = 0; clean < 2 && runs < most_runs && Clock::now() - start < patience; ++runs) {
    const long before = page_faults();
    run();
    clean = page_faults() - before < few_faults ? clean + 1 : 0;
  }
}

}  // namespace opsmith::worker
