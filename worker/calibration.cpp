#include "worker/calibration.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <vector>

namespace opsmith::worker {
namespace {

/// Time for which other programs held the processor is left out, as it is from a backend's.
int64_t thread_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (int64_t{now.tv_sec} * 1'000'000'000) + now.tv_nsec;
}

int64_t fastest_of(int tries, const auto& work) {
  int64_t fastest = INT64_MAX;
  while (tries-- > 0) {
    const int64_t start = thread_nanoseconds();
    work();
    fastest = std::min(fastest, thread_nanoseconds() - start);
  }
  return std::max<int64_t>(fastest, 1);
}

/// Hides a value from the compiler, which then has to leave the work as it is written.
void keep(uint64_t& value) { asm volatile("" : "+r"(value)); }

template <size_t chains>
void mix(int steps) {
  std::array<uint64_t, chains> values{};
  for (int step = 0; step < steps; ++step) {
#pragma GCC unroll 8
    for (uint64_t& value : values) keep(value += (value >> 7U) ^ 1U);
  }
}

/// Changes one word in each cache line.
void touch(std::vector<uint64_t>& words, int passes) {
  while (passes-- > 0) {
    for (size_t i = 0; i < words.size(); i += 8) keep(++words[i]);
  }
}

}  // namespace

int64_t time_probe(Probe probe) {
  switch (probe) {
    case Probe::clock:
      return fastest_of(3, [] { mix<1>(30'000); });
    case Probe::core:
      return fastest_of(3, [] { mix<8>(20'000); });
    case Probe::cache: {
      static std::vector<uint64_t> words(size_t{16} << 10U);
      return fastest_of(3, [] { touch(words, 24); });
    }
    default: {
      static std::vector<uint64_t> words(size_t{8} << 20U);
      return fastest_of(2, [] { touch(words, 1); });
    }
  }
}

}  // namespace opsmith::worker
