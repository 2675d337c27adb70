#pragma once

#include <optional>
#include <span>
#include <string>

#include "ops/operator.h"

namespace opsmith {

/// Every operator's name, by family.
std::string operator_list();

/// One operator, from its record and its signature in `opset`, or else in its usual one. Throws InvalidInput
/// if that opset lacks it.
std::string operator_page(const Operator& op, std::optional<int> opset);

/// The same facts as a JSON document, for those of the operators that the opset has.
std::string operators_json(std::span<const Operator> operators, std::optional<int> opset);

}  // namespace opsmith
