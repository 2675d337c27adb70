#pragma once

#include <cstdint>

namespace opsmith::worker {

/// Fixed pieces of work that involve no backend, and so show how fast the machine is just now. Baselines
/// store their times, so none may change between releases.
enum class Probe : uint8_t {
  clock,   ///< A chain of dependent steps, which follows the clock rate alone.
  core,    ///< Independent arithmetic, which also feels a thread that shares the core.
  memory,  ///< A pass over `memory_probe_bytes`, which also empties the caches.
};

constexpr int64_t memory_probe_bytes = int64_t{64} << 20;

/// The nanoseconds that the work takes.
int64_t time_probe(Probe probe);

}  // namespace opsmith::worker
