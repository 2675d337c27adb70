#include "worker/calibration.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <vector>

#include "worker/posix.h"

namespace opsmith::worker {
namespace {

int64_t time_by(clockid_t clock, const auto& work) {
  const int64_t start = nanoseconds(clock);
  work();
  return std::max<int64_t>(nanoseconds(clock) - start, 1);
}

/// Short work is seldom interrupted, and a virtual machine's count of CPU time can fall short of it.
int64_t time_short(const auto& work) {
  return std::min(
      {time_by(CLOCK_MONOTONIC, work), time_by(CLOCK_MONOTONIC, work), time_by(CLOCK_MONOTONIC, work)});
}

// In assembly, and aligned, since a loop's speed would otherwise change by a sixth from one build to the
// next.
#ifdef __x86_64__
#define OPSMITH_DOUBLE(operand) "add %" #operand ", %" #operand "\n"
#else
#define OPSMITH_DOUBLE(operand) "add %" #operand ", %" #operand ", %" #operand "\n"
#endif

void add_in_one_chain() {
  uint64_t a = 1;
  for (int step = 0; step < 256; ++step)
    asm volatile(".p2align 6\n.rept 256\n" OPSMITH_DOUBLE(0) ".endr" : "+r"(a)::"cc");
}

void add_in_five_chains() {
  std::array<uint64_t, 5> sums{1, 1, 1, 1, 1};
  auto& [a, b, c, d, e] = sums;
  for (int step = 0; step < 640; ++step) {
    asm volatile(".p2align 6\n.rept 100\n" OPSMITH_DOUBLE(0) OPSMITH_DOUBLE(1) OPSMITH_DOUBLE(2)
                     OPSMITH_DOUBLE(3) OPSMITH_DOUBLE(4) ".endr"
                 : "+r"(a), "+r"(b), "+r"(c), "+r"(d), "+r"(e)::"cc");
  }
}

/// Changes one word in each cache line.
void touch(std::vector<uint64_t>& words) {
  for (size_t i = 0; i < words.size(); i += 8) asm volatile("" : : "r"(++words[i]) : "memory");
}

}  // namespace

int64_t time_probe(Probe probe) {
  switch (probe) {
    case Probe::clock:
      return time_short(add_in_one_chain);
    case Probe::core:
      return time_short(add_in_five_chains);
    default: {
      static std::vector<uint64_t> words(memory_probe_bytes / sizeof(uint64_t));
      return time_by(CLOCK_THREAD_CPUTIME_ID, [] { touch(words); });
    }
  }
}

}  // namespace opsmith::worker
