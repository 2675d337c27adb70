#include "report/listing.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace opsmith {
namespace {

std::string elements_text(const Tensor& tensor) {
  constexpr int64_t most_elements = 24;
  Strings elements;
  for (int64_t i = 0; i < std::min(tensor.size(), most_elements); ++i) {
    if (!is_float(tensor.dtype())) {
      elements.push_back(fmt::to_string(tensor.integer(i)));
    } else if (tensor.dtype() == DType::float64) {
      elements.push_back(fmt::to_string(tensor.real(i)));
    } else {
      elements.push_back(fmt::to_string(static_cast<float>(tensor.real(i))));
    }
  }
  if (tensor.size() > most_elements) elements.emplace_back("...");
  return fmt::format("[{}]", fmt::join(elements, ", "));
}

std::string node_line(const Graph& graph, const Node& node) {
  Strings results;
  for (const ValueId id : node.results)
    results.push_back(graph.values[id].name + ": " + to_string(graph.type(id)));
  Strings arguments;
  for (const ValueId id : node.operands) arguments.push_back(id == absent ? "none" : graph.values[id].name);
  for (const auto& [name, value] : node.attributes) arguments.push_back(name + '=' + attribute_text(value));
  return fmt::format("{} = {}({})", fmt::join(results, ", "), node.op, fmt::join(arguments, ", "));
}

}  // namespace

std::string graph_listing(const Graph& graph) {
  Strings lines = {fmt::format("opset {}", graph.opset)};
  if (!graph.symbolic_extents.empty())
    lines[0] += fmt::format(", with the extents {} declared symbolic", graph.symbolic_extents);
  for (const Value& value : graph.values) {
    if (value.producer >= 0) continue;
    lines.push_back(
        fmt::format("{} {}: {}", value.is_input ? "input" : "constant", value.name, to_string(value.type)));
    if (value.contents) lines.back() += " = " + elements_text(*value.contents);
  }
  for (const Node& node : graph.nodes) lines.push_back(node_line(graph, node));
  for (const Output& output : graph.outputs) lines.push_back("output " + graph.values[output.value].name);
  return fmt::to_string(fmt::join(lines, "\n"));
}

}  // namespace opsmith
