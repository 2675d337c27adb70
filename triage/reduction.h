#pragma once

#include "runner/check.h"

namespace opsmith {

constexpr Seconds usual_reduction_time{20};

/// Cuts a finding down to the simplest graph and inputs that fail alike, for at most about `patience`, and
/// sets its `reduced` and `cause`. It leaves alone one that has no inputs kept, or does not happen again.
void reduce(Result& finding, Backend& backend, const CheckOptions& options,
            Seconds patience = usual_reduction_time);

}  // namespace opsmith
