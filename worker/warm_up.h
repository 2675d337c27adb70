#pragma once

#include <functional>

namespace opsmith::worker {

/// Readies the process for timing a kernel: gives its buffers new places in the heap, and runs it until it no
/// longer waits for fresh pages.
void warm_up(const std::function<void()>& run);

}  // namespace opsmith::worker
