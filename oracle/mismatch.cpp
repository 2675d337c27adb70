#include "oracle/mismatch.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace opsmith {

std::string to_string(const Mismatch& mismatch) {
  return fmt::format("{}{} is {}, allowed {} ({} element{} wrong)", mismatch.tensor, mismatch.index,
                     mismatch.got, mismatch.allowed, mismatch.count, mismatch.count == 1 ? "" : "s");
}

}  // namespace opsmith
