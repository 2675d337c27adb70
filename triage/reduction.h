#pragma once

#include "runner/check.h"

namespace opsmith {

struct Reducing {
  Seconds patience{20};
  /// If a part of what is left fails by itself, in whatever way, reduce that failure instead.
  bool seeks_root = false;
};

/// Cuts a finding down to the simplest graph and inputs that fail alike, and sets its `reduced`, `cause` and
/// `guises`. It leaves alone one that has no inputs kept, or does not happen again.
void reduce(Result& finding, Backend& backend, const CheckOptions& options, const Reducing& how = {});

}  // namespace opsmith
