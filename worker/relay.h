#pragma once

#include "worker/serve.h"

namespace opsmith::worker {

/// The far end of `--via`. It runs a worker as its child, moves tensors between the pipes and the memory that
/// they share, and reports the child's crashes and hangs. So silence from a relay means a lost device.
int relay(Pipes pipes);

}  // namespace opsmith::worker
