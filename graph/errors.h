#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <stdexcept>
#include <utility>

namespace opsmith {

/// A file, graph or request breaks a rule. The message names the place and the rule.
struct InvalidInput : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The graph may well be valid, but opsmith cannot say what it computes.
struct NoReference : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <class Error = InvalidInput, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(fmt::format(message, std::forward<Args>(args)...));
}

template <class... Args>
void require(bool holds, fmt::format_string<Args...> rule, Args&&... args) {
  if (!holds) fail(rule, std::forward<Args>(args)...);
}

}  // namespace opsmith
