#include "runner/refusal.h"

#include <ranges>

#include "ops/edits.h"
#include "oracle/inputs.h"
#include "runner/specimen.h"

namespace opsmith {

void question_refusal(Result& result, const Model& model,
                      const std::function<void(std::span<const Tensor>)>& write_inputs, Backend& backend,
                      const CheckOptions& options) {
  if (result.verdict != Verdict::unsupported) return;
  const auto runs = [&](const Model& tried, const auto& write, const Strings& disabled = {}) {
    try {
      backend.compile(tried, options.limits, disabled);
      if (options.compile_only) return true;
      write(backend.inputs());
      backend.run();
      return true;
    } catch (const BackendFailure&) {
      return false;
    }
  };
  const auto blame = [&](std::string_view why) {
    result.verdict = Verdict::error;
    result.reason.insert(0, why);
  };
  if (!backend.info().passes.empty() && runs(model, write_inputs, {std::string(every_pass)}))
    return blame(optimisation_note);

  // A user's file may be refused for its version or its opset, which says nothing of its graph.
  const Graph standard = standardised(model.graph);
  if (standard.nodes.size() < 2 || (model.onnx && runs({.graph = model.graph}, write_inputs))) return;
  const auto runs_alone = [&](const Graph& graph, size_t position) {
    const Model alone{node_alone(graph, position)};
    return runs(alone,
                [&](auto into) { InputMaker(alone.graph, 1, true).fill(InputSet::ordinary, 0, into); });
  };
  // The message mostly names the operator, which saves working out the whole graph.
  for (const auto [position, node] : std::views::enumerate(standard.nodes)) {
    if (result.reason.contains(node.op) && !runs_alone(standard, position)) return;
  }
  std::vector<Tensor> inputs;
  for (const TensorType& type : model.graph.input_types()) inputs.emplace_back(storage_type(type));
  write_inputs(inputs);
  // With the values that each node got, since those may be what was refused.
  const Graph graph = evaluated(specimen_of(model.graph, inputs), options.profile);
  for (size_t position = 0; position < graph.nodes.size(); ++position) {
    if (!runs_alone(graph, position)) return;
  }
  blame(graph_note);
}

}  // namespace opsmith
