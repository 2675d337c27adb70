#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/attribute.h"

namespace opsmith {

using DTypes = std::vector<DType>;

enum class Arity : uint8_t { single, optional, variadic };

/// An operand or result as an operator declares it.
struct Formal {
  std::string name;
  std::string type_name;  ///< Formals with the same type name have the same type.
  DTypes dtypes;
  Arity arity = Arity::single;

  bool allows(DType dtype) const;
};

struct FormalAttribute {
  AttributeKind kind = AttributeKind::integer;
  std::optional<Attribute> fallback;
  bool required = false;
};

/// What an operator takes and gives in one opset.
struct Signature {
  std::vector<Formal> operands;
  std::vector<Formal> results;
  std::map<std::string, FormalAttribute, std::less<>> attributes;
  int since_opset = 1;
  std::string description;

  /// The formal at a position; the last one repeats if it is variadic. Null past the end.
  const Formal* operand(size_t position) const;
  const Formal* result(size_t position) const;
  std::optional<size_t> operand_position(std::string_view name) const;
};

/// From libonnx's schemas, and valid while this thread lives. Null if that opset has no such operator.
const Signature* onnx_signature(const std::string& name, int opset);

/// The newest opset that libonnx knows.
int newest_opset();

}  // namespace opsmith
