#include "triage/triage.h"

#include <algorithm>
#include <bit>

#include "graph/errors.h"
#include "oracle/inputs.h"
#include "runner/specimen.h"
#include "triage/cause.h"
#include "triage/oddities.h"
#include "triage/reduction.h"

namespace opsmith {
namespace {

constexpr std::string_view unrepeatable = "did not happen again";

/// All that a failure might turn out to need: of the node that is to blame, if that is known.
Cause outline_of(const Result& result, const Profile& profile) {
  const Evidence& evidence = *result.evidence;
  const Graph& graph = evidence.model.graph;
  Graph specimen = specimen_of(graph, evidence.data->inputs);
  if (specimen.nodes.size() > 1) specimen = evaluated(specimen, profile);
  const Oddities oddities = oddities_of(specimen, leaves_of(specimen));
  Cause outline{.verdict = result.verdict,
                .ops = specimen.operator_names(),
                .triggers = {oddities.begin(), oddities.end()},
                .message = message_of(result)};
  if ((result.suspect || graph.nodes.size() == 1) && result.verdict != Verdict::error) {
    const Graph alone = node_alone(graph, result.suspect.value_or(0));
    outline.dtypes = dtype_names(alone);
    outline.message += alone.nodes[0].op;
  }
  return outline;
}

/// A generated case has only itself to show, so one that will not serve as an example is set apart.
void vet(Result& result) {
  if (!result.reduced && result.verdict == Verdict::timeout) {
    result.verdict = Verdict::inconclusive;
    result.reason += fmt::format("; it {}, so the machine may have stalled", unrepeatable);
  } else if (!result.reduced) {
    result.cause = Cause{.verdict = result.verdict, .message = std::string(unrepeatable)};
    result.reason += fmt::format("; it {}, so an earlier case may have corrupted the worker", unrepeatable);
    result.evidence.reset();
  } else if (result.reduced->verdict != Verdict::error) {
    // Only an error can be a complaint about the graph, and what crashed the backend may crash the checker.
    return;
  } else if (const auto objection = onnx_objection(result.reduced->evidence->model.graph)) {
    result.verdict = Verdict::inconclusive;
    result.reason = "it fails, but ONNX's checker refuses it too: " + *objection;
    result.cause.reset();
    result.reduced.reset();
  }
}

}  // namespace

std::optional<Cause> Triage::recall(const std::string& symptom, const Cause& outline) {
  const std::scoped_lock lock(mutex_);
  for (Lead& lead : leads_[symptom]) {
    if (!std::ranges::includes(outline.ops, lead.cause.ops) ||
        !std::ranges::includes(outline.triggers, lead.cause.triggers))
      continue;
    const uint64_t matches = ++lead.matches;
    const bool is_power_of_four = std::has_single_bit(matches) && std::countr_zero(matches) % 2 == 0;
    // Reducing a hang is too slow to do on the off chance.
    return is_power_of_four && outline.verdict != Verdict::timeout ? std::nullopt : std::optional(lead.cause);
  }
  return std::nullopt;
}

void Triage::examine(Result& result, Backend& backend, const CheckOptions& options) try {
  if (!is_finding(result.verdict) || !result.evidence || !result.evidence->data) return;
  const Cause outline = outline_of(result, options.profile);
  // A case that got as far as the boundary set is not explained by what ordinary values would have shown.
  const std::string symptom =
      fmt::format("{} {} {} {} {}", to_string(outline.verdict), outline.message, outline.dtypes,
                  manner_of(result), result.input_set == to_string(InputSet::boundary));
  result.cause = recall(symptom, outline);
  if (result.cause) return;
  reduce(result, backend, options, {.seeks_root = true});
  if (result.generated) {
    vet(result);
  } else if (!result.reduced && result.verdict == Verdict::crash) {
    result.reason += fmt::format("; it {} in a new worker", unrepeatable);
  }
  if (!result.reduced) return;
  const std::scoped_lock lock(mutex_);
  std::vector<Lead>& leads = leads_[symptom];
  if (!std::ranges::contains(leads, *result.cause, &Lead::cause)) leads.push_back({*result.cause});
} catch (const NoReference&) {     // NOLINT(bugprone-empty-catch): the finding stands as it is.
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): likewise.
}

}  // namespace opsmith
