#pragma once

#include "oracle/oracle.h"
#include "runner/check.h"

// A specimen is a graph of standard operators whose every input is fixed, so that it is a whole test.

namespace opsmith {

/// Throws NoReference.
Graph specimen_of(const Graph& graph, const std::vector<Tensor>& inputs);

/// With contents for every value: for a computed one, some that a correct compiler could give.
Graph evaluated(const Graph& specimen, const Profile& profile, Pick pick = Pick::example);

/// Whether some value on the way must be NaN. A compiler that assumes there is none may then give anything.
bool meets_nan(const Graph& graph, std::span<const Tensor> inputs, const Profile& profile);

/// Builds a specimen and judges one run of it.
Result run_specimen(const Graph& specimen, Backend& backend, const CheckOptions& options,
                    const Recheck& how = {});

}  // namespace opsmith
