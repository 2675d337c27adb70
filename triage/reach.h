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

/// Whether one can be a control for the other: they have the same operators and types.
bool is_of_a_kind(const Graph& a, const Graph& b);

/// The specimen with ordinary values that it passes on, if a few draws give any.
std::optional<Graph> passing_on_other_values(const Graph& specimen, Backend& backend,
                                             const CheckOptions& options);

}  // namespace opsmith
