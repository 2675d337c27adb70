#pragma once

#include <cstdint>

namespace opsmith::worker {

/// Fixed pieces of work that involve no backend, and so show how fast the machine is just now. Baselines
/// store their times, so none may change between releases.
enum class Probe : uint8_t {
  clock,   ///< A chain of dependent steps, which follows the clock rate alone.
  core,    ///< Independent arithmetic, which also feels a thread that shares the core.
  cache,   ///< A pass over data that fits the second-level cache.
  memory,  ///< A pass over data that fits no cache.
};

/// The nanoseconds that the work takes, at its fastest of a few tries.
int64_t time_probe(Probe probe);

}  // namespace opsmith::worker
