#pragma once

#include <string>

#include "graph/shape.h"

namespace opsmith {

/// An element that no correct compiler gives. Numbers are text, since no one type holds them all.
struct Mismatch {
  std::string tensor;
  Ints index;
  std::string got;
  std::string allowed;  ///< `[1.5, 1.50001]`, `7`, `NaN`, `[0, 1] or NaN`.
  int64_t count = 0;    ///< How many of this tensor's elements are wrong.
};

/// `y[3, 17] is 2.5, allowed [1.5, 1.50001] (12 elements wrong)`.
std::string to_string(const Mismatch& mismatch);

}  // namespace opsmith
