#include "worker/coverage.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace opsmith::worker {
namespace {

std::vector<std::span<uint8_t>> libraries;

}  // namespace

/// An instrumented library calls this as it is loaded.
extern "C" void __sanitizer_cov_8bit_counters_init(uint8_t* begin, uint8_t* end) {
  if (libraries.empty() || libraries.back().data() != begin) libraries.emplace_back(begin, end);
}

bool has_coverage() { return !libraries.empty(); }

void take_coverage(std::span<uint8_t> folded) {
  std::ranges::fill(folded, 0);
  size_t edge = 0;
  for (const std::span<uint8_t> counters : libraries) {
    for (uint8_t& counter : counters) {
      if (counter != 0) folded[edge % folded.size()] |= std::exchange(counter, 0);
      ++edge;
    }
  }
}

}  // namespace opsmith::worker
