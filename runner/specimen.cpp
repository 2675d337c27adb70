#include "runner/specimen.h"

#include <algorithm>
#include <cmath>

#include "ops/edits.h"
#include "runner/exposure.h"

namespace opsmith {
namespace {

std::vector<Tensor> inputs_of(const Graph& specimen) {
  std::vector<Tensor> inputs;
  for (const ValueId input : specimen.inputs) inputs.push_back(specimen.values[input].contents.value());
  return inputs;
}

}  // namespace

Graph specimen_of(const Graph& graph, const std::vector<Tensor>& inputs) {
  Graph fixed = graph;
  for (size_t i = 0; i < inputs.size(); ++i) {
    Value& input = fixed.values[fixed.inputs[i]];
    input.contents = inputs[i].viewed_as(input.type);
  }
  return standardised(fixed);
}

Graph evaluated(const Graph& specimen, const Profile& profile, Pick pick) {
  Graph graph = specimen;
  graph.outputs.clear();
  for (const Node& node : graph.nodes) {
    for (const ValueId result : node.results) add_output(graph, result);
  }
  const std::vector<Tensor> values = Oracle(graph, profile).values(pick, inputs_of(specimen));
  for (size_t i = 0; i < values.size(); ++i) {
    std::optional<Tensor>& contents = graph.values[graph.outputs[i].value].contents;
    if (!contents) contents = values[i];
  }
  graph.outputs = specimen.outputs;
  return graph;
}

bool meets_nan(const Graph& graph, std::span<const Tensor> inputs, const Profile& profile) {
  if (exposed_bytes(graph) > most_exposed_bytes) return false;
  const Graph all = evaluated(specimen_of(graph, {inputs.begin(), inputs.end()}), profile, Pick::high);
  return std::ranges::any_of(all.values, [](const Value& value) {
    return value.contents && is_float(value.type.dtype) &&
           std::ranges::any_of(value.contents->reals(), [](double element) { return std::isnan(element); });
  });
}

Result run_specimen(const Graph& specimen, Backend& backend, const CheckOptions& options,
                    const Recheck& how) {
  return recheck({.graph = specimen}, {.name = "reduced", .inputs = inputs_of(specimen)}, backend, options,
                 how);
}

}  // namespace opsmith
