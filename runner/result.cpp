#include "runner/result.h"

#include <algorithm>
#include <array>
#include <utility>

#include "graph/errors.h"

namespace opsmith {

namespace {

constexpr auto names =
    std::to_array<std::string_view>({"pass", "wrong", "error", "crash", "timeout", "slow", "unbaselined",
                                     "unsupported", "inconclusive", "invalid"});

}  // namespace

std::string_view to_string(Verdict verdict) { return names.at(std::to_underlying(verdict)); }

Verdict parse_verdict(std::string_view name) {
  const auto position = std::ranges::find(names, name) - names.begin();
  require(position < std::ssize(names), "'{}' is no verdict; they are {}", name, fmt::join(names, ", "));
  return static_cast<Verdict>(position);
}

bool Result::fails() const {
  if (!known.empty()) return false;
  if (verdict == Verdict::unsupported) return !generated || must_be_supported;
  return verdict != Verdict::pass && verdict != Verdict::inconclusive;
}

}  // namespace opsmith
