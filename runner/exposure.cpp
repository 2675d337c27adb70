#include "runner/exposure.h"

#include <fmt/format.h>

#include <ranges>

#include "ops/registry.h"

namespace opsmith {
namespace {

/// Results that are computed at run time and read by another node, and are not outputs already.
std::vector<ValueId> intermediates_of(const Graph& graph) {
  std::vector<bool> is_hidden(graph.values.size());
  for (const Node& node : graph.nodes) {
    for (const ValueId operand : node.operands) {
      if (operand != absent) is_hidden[operand] = true;
    }
  }
  for (const Output& output : graph.outputs) is_hidden[output.value] = false;
  std::vector<ValueId> intermediates;
  for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
    const Value& value = graph.values[id];
    if (is_hidden[id] && value.producer >= 0 && !value.contents && value.type.size() > 0)
      intermediates.push_back(id);
  }
  return intermediates;
}

/// Those that sums take or give, those that outputs are made from, and every fourth link of the chains
/// between them.
std::vector<ValueId> thinned(const Graph& graph, const std::vector<ValueId>& intermediates) {
  constexpr int spacing = 4;
  std::vector<int> links(graph.values.size());
  std::vector<bool> is_kept(graph.values.size());
  for (const Node& node : graph.nodes) {
    const auto& terms = operator_named(node.op).terms;
    const bool sums = terms && terms(Call(graph, node)) > std::ssize(node.operands);
    int length = 1;
    for (const ValueId operand : node.operands) {
      if (operand == absent) continue;
      length = std::max(length, links[operand] + 1);
      if (sums || std::ranges::contains(graph.outputs, node.results[0], &Output::value))
        is_kept[operand] = true;
    }
    for (const ValueId result : node.results) {
      is_kept[result] = sums || length >= spacing;
      links[result] = is_kept[result] ? 0 : length;
    }
  }
  return {std::from_range, intermediates | std::views::filter([&](ValueId id) { return is_kept[id]; })};
}

}  // namespace

int64_t exposed_bytes(const Graph& graph) {
  int64_t bytes = 0;
  for (const ValueId id : intermediates_of(graph)) bytes += graph.type(id).byte_count();
  return bytes;
}

Model expose(const Model& model, Exposure exposure) {
  std::vector<ValueId> intermediates = intermediates_of(model.graph);
  if (exposure == Exposure::some) intermediates = thinned(model.graph, intermediates);
  Model exposed{.graph = model.graph, .folder = model.folder};
  for (const ValueId id : intermediates) exposed.graph.outputs.push_back({model.graph.values[id].name, id});
  if (model.onnx) exposed.onnx = std::make_shared<const std::string>(to_onnx(model, intermediates));
  return exposed;
}

std::optional<size_t> producer_of(const Graph& graph, size_t output) {
  const int32_t position = graph.values[graph.outputs[output].value].producer;
  return position < 0 ? std::nullopt : std::optional<size_t>(position);
}

std::string describe_producer(const Graph& graph, size_t output) {
  const std::optional<size_t> position = producer_of(graph, output);
  if (!position) return "no node";
  const Node& node = graph.nodes[*position];
  return fmt::format("node {}{} ({})", *position, node.name.empty() ? "" : " '" + node.name + "'", node.op);
}

}  // namespace opsmith
