#pragma once

#include <string_view>

#include "graph/errors.h"
#include "tests/workspace.h"

namespace opsmith {

/// Gives `read` a file with these bytes. It may refuse them with a reason, and fail in no other way.
inline int try_reading(const char* name, std::string_view bytes, const auto& read) {
  static const Workspace files;
  try {
    read(files.write(name, std::string(bytes)));
  } catch (const InvalidInput&) {  // NOLINT(bugprone-empty-catch)
  } catch (const NoReference&) {   // NOLINT(bugprone-empty-catch)
  }
  return 0;
}

}  // namespace opsmith
