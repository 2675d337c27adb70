#pragma once

#include <optional>
#include <vector>

#include "runner/check.h"

// How far a fault reaches, tried on the build that it was found in. On a later build, the same trials could
// not tell it from a new fault.

namespace opsmith {

/// What the cause becomes with other odd values in place of the specimen's, wherever that is wrong too.
std::vector<Cause> guises_of(const Cause& cause, const Graph& specimen, Backend& backend,
                             const CheckOptions& options);

/// A specimen of the same operators and types that passes, if one is near.
std::optional<Graph> control_for(const Graph& specimen, Backend& backend, const CheckOptions& options);

}  // namespace opsmith
