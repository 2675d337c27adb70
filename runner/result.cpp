#include "runner/result.h"

#include <array>
#include <utility>

namespace opsmith {

std::string_view to_string(Verdict verdict) {
  constexpr std::array names = {"pass", "wrong",       "error",       "crash",        "timeout",
                                "slow", "unbaselined", "unsupported", "inconclusive", "invalid"};
  return names.at(std::to_underlying(verdict));
}

bool Result::fails() const {
  if (known) return false;
  if (verdict == Verdict::unsupported) return !generated;
  return verdict != Verdict::pass && verdict != Verdict::inconclusive;
}

}  // namespace opsmith
