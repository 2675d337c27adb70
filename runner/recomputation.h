#pragma once

#include "runner/check.h"

namespace opsmith {

/// A compiler may compute a value once for an output, and again with other rounding for a node that reads it.
/// This says whether that explains all that is wrong in the backend's last run: each wrong node is within
/// bounds that do not start from its operands' observed values, and is right when given those values alone.
/// The backend may be left with another model.
bool is_explained_by_recomputation(const Graph& exposed, size_t wrong_output, Backend& backend,
                                   const CheckOptions& options);

}  // namespace opsmith
