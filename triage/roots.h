#pragma once

#include <optional>

#include "runner/check.h"

namespace opsmith {

struct Failing {
  Graph specimen;
  Verdict verdict;
  bool has_wrong_values = false;
};

/// The first part of a specimen that fails without the rest, in any way: one node, or the nodes up to one.
/// What follows from that is not a fault of its own, and nor is meeting it while folding constants.
std::optional<Failing> root_of(const Graph& specimen, Verdict verdict, Backend& backend,
                               const CheckOptions& options);

}  // namespace opsmith
