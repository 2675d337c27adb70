#include "runner/recomputation.h"

#include <algorithm>
#include <map>

#include "ops/edits.h"
#include "runner/evidence.h"
#include "runner/exposure.h"

namespace opsmith {
namespace {

using Observed = std::map<std::string, Tensor>;  // By the value's name.

bool is_right_alone(const Graph& graph, size_t position, const Observed& observed, Backend& backend,
                    const CheckOptions& options) try {
  const Model alone{node_alone(graph, position)};
  backend.compile(alone, options.limits);
  for (size_t i = 0; i < alone.graph.inputs.size(); ++i) {
    const Value& value = alone.graph.values[alone.graph.inputs[i]];
    if (value.type.size() == 0) continue;
    const Tensor& given = value.contents ? *value.contents : observed.at(value.name);
    std::ranges::copy(given.bytes(), backend.inputs()[i].bytes().begin());
  }
  backend.run();
  return !judge_run(Oracle(alone.graph, options.profile), alone.graph, backend, options.profile).mismatch;
} catch (const BackendFailure&) {
  return false;
}

}  // namespace

bool is_explained_by_recomputation(const Graph& exposed, size_t wrong_output, Backend& backend,
                                   const CheckOptions& options) {
  Observed observed;
  std::vector<Tensor> inputs;
  for (const Tensor& input : backend.inputs()) {
    inputs.push_back(input.clone());
    observed.emplace(exposed.values[exposed.inputs[inputs.size() - 1]].name, inputs.back());
  }
  for (size_t i = 0; i < exposed.outputs.size(); ++i)
    observed.emplace(exposed.values[exposed.outputs[i].value].name, backend.outputs()[i].clone());

  Graph graph = exposed;
  for (std::optional<size_t> suspect = producer_of(graph, wrong_output); suspect;) {
    const auto is_rounded_operand = [&](const Output& output) {
      return is_float(graph.type(output.value).dtype) &&
             std::ranges::contains(graph.nodes[*suspect].operands, output.value);
    };
    if (std::erase_if(graph.outputs, is_rounded_operand) == 0) return false;
    std::vector<Tensor> outputs;
    for (const Output& output : graph.outputs)
      outputs.push_back(observed.at(graph.values[output.value].name));
    const Judgement judgement = Oracle(graph, options.profile, Oracle::Start::outputs).judge(inputs, outputs);
    const std::optional<size_t> next =
        judgement.mismatch ? producer_of(graph, judgement.wrong_output) : std::nullopt;
    if (next == suspect || !is_right_alone(exposed, *suspect, observed, backend, options)) return false;
    if (!judgement.mismatch) return true;
    suspect = next;
  }
  return false;
}

}  // namespace opsmith
