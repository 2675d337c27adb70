#pragma once

#include <span>
#include <string_view>

#include "ops/operator.h"

namespace opsmith {

/// Every operator, sorted by name.
std::span<const Operator> all_operators();

/// By name or alias, ignoring case, underscores and a module prefix: `reduce_sum`, `reshape.reshape`.
const Operator* find_operator(std::string_view name);

/// The same, but a miss throws InvalidInput with the closest names.
const Operator& operator_named(std::string_view name);

}  // namespace opsmith
