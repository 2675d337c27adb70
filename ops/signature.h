#pragma once

#include <initializer_list>
#include <map>
#include <memory>
#include <mutex>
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

/// An ONNX operator's signature in each opset, read from libonnx's schemas when one is first asked for.
class Versions {
 public:
  explicit Versions(std::string name) : name_(std::move(name)) {}
  /// Null if that opset has no such operator.
  const Signature* in(int opset) const;

 private:
  std::string name_;
  mutable std::once_flag is_read_;
  mutable std::vector<std::shared_ptr<const Signature>> by_opset_;
};

/// The newest opset that libonnx knows.
int newest_opset();

}  // namespace opsmith
