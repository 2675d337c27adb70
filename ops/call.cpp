#include "ops/call.h"

#include <algorithm>

#include "graph/errors.h"
#include "ops/registry.h"

namespace opsmith {
namespace {

Attribute from_contents(const Tensor& contents, AttributeKind kind) {
  if (kind == AttributeKind::tensor) return contents;
  return is_float(contents.dtype()) ? Attribute(contents.reals()) : Attribute(contents.integers());
}

}  // namespace

Call::Call(const Graph& graph, const Node& node, Folder fold)
    : graph_(graph),
      node_(node),
      signature_(*operator_named(node.op).signature_in(node.opset)),
      fold_(std::move(fold)) {}

const TensorType& Call::type(size_t operand) const {
  if (!has(operand)) fail("operand {} is missing", operand);
  return graph_.type(node_.operands[operand]);
}

const std::optional<Tensor>& Call::known_contents(size_t operand) const {
  return graph_.values[node_.operands[operand]].contents;
}

Tensor Call::contents(size_t operand) const {
  type(operand);
  if (fold_) fold_(node_.operands[operand]);
  if (!known_contents(operand)) fail<NoReference>("{} needs operand {} to be constant", node_.op, operand);
  return *known_contents(operand);
}

const Attribute* Call::attribute(std::string_view name) const {
  if (const auto given = node_.attributes.find(name); given != node_.attributes.end()) return &given->second;
  const auto formal = signature_.attributes.find(name);
  return formal != signature_.attributes.end() && formal->second.fallback ? &*formal->second.fallback
                                                                          : nullptr;
}

bool Call::has(std::string_view name) const {
  const std::optional<size_t> position = signature_.operand_position(name);
  return attribute(name) != nullptr || (position && has(*position));
}

Attribute Call::parameter(std::string_view name, AttributeKind kind) const {
  if (const Attribute* value = attribute(name)) return convert(*value, kind);
  require(has(name), "'{}' is missing", name);
  return convert(from_contents(contents(*signature_.operand_position(name)), kind), kind);
}

int64_t Call::integer(std::string_view name) const {
  return std::get<int64_t>(parameter(name, AttributeKind::integer));
}
double Call::real(std::string_view name) const {
  return std::get<double>(parameter(name, AttributeKind::real));
}
std::string Call::text(std::string_view name) const {
  return std::get<std::string>(parameter(name, AttributeKind::text));
}
Ints Call::integers(std::string_view name) const {
  return std::get<Ints>(parameter(name, AttributeKind::integers));
}
Reals Call::reals(std::string_view name) const {
  return std::get<Reals>(parameter(name, AttributeKind::reals));
}
Strings Call::texts(std::string_view name) const {
  return std::get<Strings>(parameter(name, AttributeKind::texts));
}
Tensor Call::tensor(std::string_view name) const {
  return std::get<Tensor>(parameter(name, AttributeKind::tensor));
}

int64_t Call::integer(std::string_view name, int64_t fallback) const {
  return has(name) ? integer(name) : fallback;
}
Ints Call::integers(std::string_view name, Ints fallback) const {
  return has(name) ? integers(name) : std::move(fallback);
}

DType Call::dtype(std::string_view name) const {
  const std::optional<DType> named = dtype_from_onnx(integer(name));
  if (!named) fail<NoReference>("{}: '{}' is type {}, which opsmith lacks", node_.op, name, integer(name));
  return *named;
}

int64_t Call::axis(int64_t rank, std::string_view name) const { return normalize_axis(integer(name), rank); }

Ints Call::axes(int64_t rank, std::string_view name) const {
  Ints axes;
  for (const int64_t written : integers(name, {})) {
    const int64_t axis = normalize_axis(written, rank);
    require(!std::ranges::contains(axes, axis), "'{}' names axis {} twice", name, axis);
    axes.push_back(axis);
  }
  return axes;
}

}  // namespace opsmith
