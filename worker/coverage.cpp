#include "worker/coverage.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace opsmith::worker {
namespace {

std::vector<std::span<uint8_t>> libraries;

}  // namespace

void add_counters(std::span<uint8_t> counters) {
  if (libraries.empty() || libraries.back().data() != counters.data()) libraries.push_back(counters);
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
