#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "graph/attribute.h"

namespace opsmith {

using Json = nlohmann::json;

/// Takes a byte-order mark and comments. Refuses deep nesting and a key that is given twice.
Json parse_json(std::string_view text);
bool is_json(std::string_view text);

/// Null if `object` is no object, lacks the key, or has null for it.
const Json* member(const Json& object, std::string_view key);
std::optional<std::string> text_member(const Json& object, std::string_view key);

/// What a tensor's description says of it, which may be nothing.
struct Declared {
  std::string name;
  std::optional<DType> dtype;
  std::optional<Shape> shape;
  std::string format;
};
/// From a description, or a name alone.
Declared read_declared(const Json& description);

/// The shape that nested lists spell out.
Shape nested_shape(const Json& elements);
/// Bool, int64 or float32, whichever comes first that can stand for all the elements.
DType natural_dtype(const Json& elements);
/// From numbers in lists nested in any way; one number fills the tensor.
Tensor read_tensor(const Json& elements, const TensorType& type);
/// What no attribute can hold becomes its JSON text, since it may be a hint that nothing reads.
Attribute read_attribute(const Json& value);

// The inverses, each on one line.
std::string json_text(std::string_view text);
std::string elements_json(const Tensor& tensor);
std::string attribute_json(const Attribute& attribute);
/// The members `data_type` and `shape`, without braces.
std::string type_json(const TensorType& type);

}  // namespace opsmith
