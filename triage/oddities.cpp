#include "triage/oddities.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "ops/registry.h"

namespace opsmith {
namespace {

constexpr int64_t longest_short_axis = 6;

constexpr auto value_kinds = std::to_array<OddValue>({
    {"NaN", [](double value) { return std::isnan(value); }},
    {"infinity", [](double value) { return std::isinf(value); }},
    {"large value", [](double value) { return std::abs(value) > 16; }},
    {"tiny value", [](double value) { return value != 0 && std::abs(value) < 0x1p-8; }},
    {"negative value", [](double value) { return value < 0; }},
    {"zero", [](double value) { return value == 0; }},
});

void add_values(Oddities& found, const Tensor& contents) {
  if (contents.dtype() == DType::boolean) return;
  const Reals values = contents.reals();
  for (const OddValue& kind : value_kinds) {
    if (std::ranges::any_of(values, kind.includes)) found.emplace(kind.name);
  }
}

bool has_negative(const Attribute& value) {
  if (const auto* one = std::get_if<int64_t>(&value)) return *one < 0;
  const auto* all = std::get_if<Ints>(&value);
  return all != nullptr && std::ranges::any_of(*all, [](int64_t each) { return each < 0; });
}

void add_attributes(Oddities& found, const Node& node, const Signature& signature) {
  for (const auto& [name, value] : node.attributes) {
    const FormalAttribute& formal = signature.attributes.find(name)->second;
    if (formal.fallback == value) continue;
    if (has_negative(value)) found.insert("negative " + name);
    if (formal.kind == AttributeKind::text && name != "equation") {
      found.insert(name + '=' + attribute_text(value));
    } else if (!formal.required) {
      found.insert(name);
    }
  }
}

void add_operands(Oddities& found, const Graph& graph, const Leaves& leaves, const Node& node,
                  const Signature& signature) {
  for (size_t position = 0; position < node.operands.size(); ++position) {
    const ValueId id = node.operands[position];
    if (id == absent) continue;
    const Formal& formal = *signature.operand(position);
    const Value& value = graph.values[id];
    if (formal.arity == Arity::optional) found.insert(formal.name);
    if (!std::ranges::binary_search(leaves.parameters, id)) continue;
    if (value.is_input) found.insert("run-time " + formal.name);
    if (is_integer(value.type.dtype) && has_negative(value.contents->integers()))
      found.insert("negative " + formal.name);
  }
  for (size_t position = 1; position < node.results.size(); ++position) {
    if (const Formal& formal = *signature.result(position); formal.arity == Arity::optional)
      found.insert("result " + formal.name);
  }
}

}  // namespace

std::span<const OddValue> odd_values() { return value_kinds; }

Oddities oddities_of(const Graph& graph, const Leaves& leaves) {
  Oddities found;
  if (!graph.symbolic_extents.empty()) found.insert("symbolic extent");
  if (graph.opset != default_opset) found.insert(graph.opset < default_opset ? "older opset" : "newer opset");
  for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
    const Value& value = graph.values[id];
    if (std::ranges::binary_search(leaves.parameters, id)) continue;
    if (value.type.size() == 0) found.insert("empty");
    if (value.is_constant()) found.insert("constant operand");
    if (value.type.rank() == 0) found.insert("scalar");
    if (std::ranges::any_of(value.type.shape, [](int64_t extent) { return extent > longest_short_axis; }))
      found.insert("long axis");
    if (value.contents) add_values(found, *value.contents);
  }
  for (const Node& node : graph.nodes) {
    const Signature& signature = *operator_named(node.op).signature_in(node.opset);
    add_attributes(found, node, signature);
    add_operands(found, graph, leaves, node, signature);
  }
  return found;
}

bool is_glaring(const std::string& oddity) {
  return oddity.contains('=') || oddity == "empty" || oddity == "NaN" || oddity == "infinity" ||
         oddity == "large value";
}

bool is_about_values(const std::string& oddity) {
  return oddity == "long axis" || std::ranges::contains(value_kinds, oddity, &OddValue::name);
}

bool is_about_data(const std::string& oddity) {
  return is_about_values(oddity) || oddity == "empty" || oddity == "scalar" || oddity == "constant operand" ||
         oddity == "symbolic extent" || oddity.ends_with(" opset");
}

std::span<const DType> dtypes_by_ordinariness() {
  static const DTypes ranked = [] {
    using enum DType;
    DTypes dtypes = {float32, int64,  int32,  float64, uint8,  int8,
                     float16, uint32, uint64, int16,   uint16, boolean};
    for (const DTypeInfo& type : all_dtypes()) {
      if (!std::ranges::contains(dtypes, type.dtype)) dtypes.push_back(type.dtype);
    }
    return dtypes;
  }();
  return ranked;
}

}  // namespace opsmith
