#include "triage/roots.h"

#include <ranges>

#include "ops/edits.h"
#include "runner/specimen.h"
#include "triage/cause.h"

namespace opsmith {
namespace {

std::optional<Failing> failing(const std::optional<Graph>& part, Backend& backend,
                               const CheckOptions& options) {
  if (!part) return std::nullopt;
  const Result result = run_specimen(*part, backend, options);
  if (!is_finding(result.verdict)) return std::nullopt;
  return Failing{*part, result.verdict, result.mismatch.has_value()};
}

std::optional<Graph> on_inputs(const Graph& known, size_t position) {
  Graph alone = node_alone(known, position);
  for (const ValueId leaf : leaves_of(alone).data) alone.values[leaf].is_input = true;
  return rebuilt_if_sound(alone);
}

std::optional<Failing> failing_node(const Graph& specimen, Backend& backend, const CheckOptions& options) {
  // The lowest values are NaN wherever that is allowed, which the backend may well have given.
  for (const Pick pick : {Pick::example, Pick::low}) {
    const Graph known = evaluated(specimen, options.profile, pick);
    for (size_t position = 0; position < known.nodes.size(); ++position) {
      const std::optional<Graph> alone = on_inputs(known, position);
      if (alone && known.nodes.size() == 1 && alone->inputs.size() == known.inputs.size()) continue;
      if (auto found = failing(alone, backend, options)) return found;
    }
  }
  return std::nullopt;
}

/// A pass that gives a value the wrong shape upsets each reader in its own way.
std::optional<Failing> failing_start(const Graph& specimen, ValueId end, Backend& backend,
                                     const CheckOptions& options) {
  Graph draft = specimen;
  draft.outputs = {{.value = end}};
  const std::optional<Graph> start = rebuilt_if_sound(draft);
  if (!start || start->nodes.size() == specimen.nodes.size()) return std::nullopt;
  if (auto found = failing(start, backend, options)) return found;

  // Many passes leave a graph's outputs alone, so the value gets a plain reader, which must be blameless.
  draft.outputs = {{.value = insert_node(draft, draft.nodes.size(), "Neg", {end})}};
  std::optional<Failing> found = failing(rebuilt_if_sound(draft), backend, options);
  return found && !failing_node(found->specimen, backend, options) ? found : std::nullopt;
}

}  // namespace

std::optional<Failing> root_of(const Graph& specimen, Verdict verdict, Backend& backend,
                               const CheckOptions& options) {
  if (auto found = failing_node(specimen, backend, options)) return found;
  for (const Node& node : specimen.nodes) {
    std::optional<Failing> found = failing_start(specimen, node.results[0], backend, options);
    // Wrong values seldom bring a compiler down, so a crash behind them is a fault of its own.
    if (found && !(found->has_wrong_values && verdict == Verdict::crash)) return found;
  }
  return std::nullopt;
}

}  // namespace opsmith
