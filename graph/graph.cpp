#include "graph/graph.h"

#include <fmt/format.h>

#include <set>

namespace opsmith {

std::vector<TensorType> Graph::input_types() const {
  std::vector<TensorType> types;
  types.reserve(inputs.size());
  for (const ValueId input : inputs) types.push_back(type(input));
  return types;
}

std::vector<TensorType> Graph::output_types() const {
  std::vector<TensorType> types;
  types.reserve(outputs.size());
  for (const Output& output : outputs) types.push_back(type(output.value));
  return types;
}

int64_t Graph::boundary_elements() const {
  int64_t total = 0;
  for (const ValueId input : inputs) total += type(input).size();
  for (const Output& output : outputs) total += type(output.value).size();
  return total;
}

int64_t Graph::boundary_bytes() const {
  int64_t total = 0;
  for (const ValueId input : inputs) total += type(input).byte_count();
  for (const Output& output : outputs) total += type(output.value).byte_count();
  return total;
}

std::vector<std::string> Graph::operator_names() const {
  std::set<std::string> names;
  for (const Node& node : nodes) names.insert(node.op);
  return {names.begin(), names.end()};
}

std::string describe(const Graph& graph) {
  std::string parts;
  const auto append = [&](const std::string& part) { parts.append(parts.empty() ? "" : ", ").append(part); };
  if (graph.nodes.size() != 1) {
    for (const std::string& name : graph.operator_names()) append(name);
    return fmt::format("{} nodes: {}", graph.nodes.size(), parts);
  }
  const Node& node = graph.nodes.front();
  for (const ValueId operand : node.operands)
    append(operand == absent ? "none" : to_string(graph.type(operand)));
  for (const auto& [name, value] : node.attributes) append(name + '=' + attribute_text(value));
  return fmt::format("{}({})", node.op, parts);
}

}  // namespace opsmith
