#pragma once

#include <cstdint>
#include <span>

// The edge counters of libraries built with `-fsanitize-coverage=inline-8bit-counters`.

namespace opsmith::worker {

void add_counters(std::span<uint8_t> counters);
bool has_coverage();

/// Writes all counters into `folded`, wrapping round where there are more, and resets them.
void take_coverage(std::span<uint8_t> folded);

}  // namespace opsmith::worker
