#include <set>

#include "composite/json_values.h"
#include "composite/model.h"
#include "graph/errors.h"
#include "ops/registry.h"

namespace opsmith {
namespace {

std::string lines(const Strings& items) {
  return items.empty() ? "[]" : fmt::format("[\n    {}\n  ]", fmt::join(items, ",\n    "));
}

std::string attributes_json(const Attributes& attributes) {
  Strings members;
  for (const auto& [name, value] : attributes) {
    const auto* code = std::get_if<int64_t>(&value);
    const bool names_type = code != nullptr && (name == "to" || name.ends_with("type"));
    const std::optional<DType> dtype = names_type ? dtype_from_onnx(*code) : std::nullopt;
    members.push_back(json_text(name) + ": " +
                      (dtype ? json_text(info(*dtype).name) : attribute_json(value)));
  }
  return fmt::format("{{{}}}", fmt::join(members, ", "));
}

class Writer {
 public:
  explicit Writer(const Graph& graph) : graph_(graph) {}

  std::string write() && {
    Strings inputs;
    for (const ValueId input : graph_.inputs) inputs.push_back(definition(input, "fixed"));
    Strings nodes;
    for (const Node& node : graph_.nodes) nodes.push_back(node_json(node));
    Strings outputs;
    for (const Output& output : graph_.outputs) {
      if (!follows_from_a_node(output)) outputs.push_back(output_json(output));
    }
    const std::string symbolic = graph_.symbolic_extents.empty()
                                     ? ""
                                     : fmt::format("\n  \"symbolic_extents\": {},", graph_.symbolic_extents);
    return fmt::format(R"({{
  "format": 1,
  "op": {},
  "opset": {},{}
  "input_desc": {},
  "op_desc": {},
  "output_desc": [{}]
}}
)",
                       json_text(graph_.name), graph_.opset, symbolic, lines(inputs), lines(nodes),
                       fmt::join(outputs, ", "));
  }

 private:
  /// `contents_key` is empty to leave the contents out.
  std::string definition(ValueId id, std::string_view contents_key, std::string_view more = {}) const {
    const Value& value = graph_.values[id];
    std::string contents;
    if (value.contents && !contents_key.empty())
      contents = fmt::format(R"(, "{}": {})", contents_key, elements_json(*value.contents));
    return fmt::format(R"({{"tensor_name": {}, {}{}{}}})", json_text(value.name), type_json(value.type),
                       contents, more);
  }

  /// A constant is defined where it is first used.
  std::string mention(ValueId id, std::string more = {}) {
    if (id == absent) return "null";
    const Value& value = graph_.values[id];
    if (value.is_constant() && defined_constants_.insert(id).second) return definition(id, "value", more);
    if (written_.contains(id)) more += R"(, "original": true)";
    return more.empty() ? json_text(value.name)
                        : fmt::format(R"({{"tensor_name": {}{}}})", json_text(value.name), more);
  }

  std::string node_json(const Node& node) {
    Strings operands;
    for (const ValueId operand : node.operands) operands.push_back(mention(operand));
    Strings results;
    for (const ValueId result : node.results)
      results.push_back(result == absent ? "null" : definition(result, ""));
    if (operator_named(node.op).overwrites_first_operand) written_.insert(node.operands.front());
    return fmt::format(R"({{"name": {}{}, "input_desc": [{}]{},{}"output_desc": [{}]}})", json_text(node.op),
                       node.name.empty() ? "" : R"(, "label": )" + json_text(node.name),
                       fmt::join(operands, ", "),
                       node.attributes.empty() ? "" : R"(, "attr": )" + attributes_json(node.attributes),
                       "\n     ", fmt::join(results, ", "));
  }

  bool follows_from_a_node(const Output& output) const { return written_.contains(output.overwrites); }

  std::string output_json(const Output& output) {
    if (output.overwrites != absent)
      return mention(output.value, R"(, "overwrites": )" + json_text(graph_.values[output.overwrites].name));
    const bool is_renamed = output.name != graph_.values[output.value].name;
    return mention(output.value, is_renamed ? R"(, "as": )" + json_text(output.name) : "");
  }

  const Graph& graph_;
  std::set<ValueId> defined_constants_;
  std::set<ValueId> written_;  ///< By the nodes so far, so that their names now mean the new contents.
};

}  // namespace

std::string to_composite_json(const Graph& graph) { return Writer(graph).write(); }

}  // namespace opsmith
