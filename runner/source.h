#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "runner/case.h"

namespace opsmith {

/// The cases of a run, each made only when a job is ready for it.
struct CaseSource {
  std::optional<uint64_t> count;  ///< Unset: there is no end.
  /// Called from many threads. It sets the name and the replay line first, so that a case whose model throws
  /// can still be reported.
  std::function<void(uint64_t index, Case& subject)> make;
};

}  // namespace opsmith
