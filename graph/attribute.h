#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/tensor.h"

namespace opsmith {

using Reals = std::vector<double>;
using Strings = std::vector<std::string>;

/// A data type is its ONNX code, and a flag is 0 or 1.
using Attribute = std::variant<int64_t, double, std::string, Ints, Reals, Strings, Tensor>;
using Attributes = std::map<std::string, Attribute, std::less<>>;

/// The alternatives of Attribute, in order.
enum class AttributeKind : uint8_t { integer, real, text, integers, reals, texts, tensor };

inline AttributeKind kind_of(const Attribute& attribute) {
  return static_cast<AttributeKind>(attribute.index());
}
inline Attribute as_attribute(DType dtype) { return static_cast<int64_t>(dtype); }

/// A value as people type it: `1`, `1e-5`, `true`, `reflect`, `0,2,1`, `[0, 2, 1]`, `(3, 3)`, `3x3`.
Attribute parse_attribute(std::string_view text);

/// The inverse of `parse_attribute`; a tensor is written as its elements.
std::string attribute_text(const Attribute& attribute);

/// The same value as another kind, where nothing is lost: 1 as [1] or 1.0, "float16" as its code.
/// Throws InvalidInput otherwise.
Attribute convert(const Attribute& attribute, AttributeKind kind);

}  // namespace opsmith
