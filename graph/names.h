#pragma once

#include <span>
#include <string>
#include <string_view>

namespace opsmith {

/// The form in which names are compared: lower case, without underscores.
std::string lookup_key(std::string_view name);

/// "; did you mean X or Y?" for the closest of `known`, or nothing when none is close.
std::string did_you_mean(std::string_view name, std::span<const std::string_view> known);

}  // namespace opsmith
