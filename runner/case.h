#pragma once

#include <cstdint>
#include <string>

#include "composite/model.h"

namespace opsmith {

struct Case {
  std::string name;  ///< A file's path, or the like of `Add#17`.
  Model model;
  uint64_t seed = 0;       ///< Of its input values.
  std::string replay;      ///< A shell command that runs it again, bit for bit.
  bool generated = false;  ///< Drawn by opsmith rather than given by the user.
};

}  // namespace opsmith
