#pragma once

#include "backends/spec.h"

namespace opsmith {

/// Gives a backend an environment of its own in the user's cache, unless it has one and `afresh` is not set.
/// The installers print to standard error. Throws InvalidInput, or BackendUnavailable if they fail.
void install(const BackendKind& kind, bool afresh);

}  // namespace opsmith
