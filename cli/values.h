#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "backends/backend.h"

namespace opsmith {

// The values of options. Each throws InvalidInput, saying what it expected.

uint64_t parse_count(std::string_view text, uint64_t lowest = 0,
                     uint64_t highest = std::numeric_limits<uint64_t>::max());

/// `500ms`, `30s`, `10m`, `1.5h`, `7d`; seconds without a unit.
Seconds parse_duration(std::string_view text);

/// `512M`, `8G`, `1.5GiB`, `4096B`, in powers of 1024.
int64_t parse_bytes(std::string_view text);

/// `name=value`.
std::pair<std::string, std::string> parse_assignment(std::string_view text);

}  // namespace opsmith
