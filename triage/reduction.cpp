#include "triage/reduction.h"

#include <algorithm>
#include <ranges>

#include "graph/errors.h"
#include "runner/specimen.h"
#include "triage/cause.h"
#include "triage/kinship.h"
#include "triage/reach.h"
#include "triage/roots.h"
#include "triage/simpler.h"

namespace opsmith {
namespace {

using Clock = std::chrono::steady_clock;
using Deadline = std::chrono::time_point<Clock, Seconds>;

/// What a reduction must keep.
class Failure {
 public:
  Failure(const Result& finding, Backend& backend, CheckOptions options)
      : verdict_(finding.verdict),
        message_(message_of(finding)),
        may_be_slight_(manner_of(finding) == slight_manner),
        backend_(backend),
        options_(std::move(options)) {
    // Waiting out every hang in full would leave no time to reduce it. The last step is checked in full.
    if (verdict_ == Verdict::timeout) options_.limits.timeout /= 20;
  }

  bool is_like(const Result& result) const {
    return result.verdict == verdict_ && says_the_same(message_of(result), message_) &&
           (may_be_slight_ || manner_of(result) != slight_manner);
  }

  bool shows_in(const Graph& specimen, const Strings& disabled = {}) {
    return is_like(run_specimen(specimen, backend_, options_, {.disabled_passes = disabled}));
  }

  /// The same for a step away from `current`. One that passes may come to serve as a control.
  bool survives_step(const Graph& current, const Graph& next) {
    const Result result = run_specimen(next, backend_, options_);
    if (result.verdict == Verdict::pass && is_of_a_kind(current, next)) passed_ = next;
    return is_like(result);
  }

  std::optional<Graph> control_for(const Graph& smallest) {
    if (passed_ && is_of_a_kind(smallest, *passed_)) return passed_;
    return passing_on_other_values(smallest, backend_, options_);
  }

  bool needs_optimisation(const Graph& specimen) {
    return !backend_.info().passes.empty() && !shows_in(specimen, {std::string(every_pass)});
  }

  /// The last pass that it needs, since earlier ones may only prepare the ground.
  std::string guilty_pass(const Graph& specimen) {
    if (!needs_optimisation(specimen)) return {};
    const Strings passes = backend_.info().passes;  // A copy, since a crash starts another worker.
    const auto starts = std::views::iota(passes.begin(), passes.end());
    const auto harmless = std::ranges::partition_point(
        starts, [&](Strings::const_iterator start) { return !shows_in(specimen, {start, passes.end()}); });
    const auto cured = harmless - starts.begin();
    return cured > 0 && !shows_in(specimen, {passes[cured - 1]}) ? passes[cured - 1]
                                                                 : std::string(every_pass);
  }

 private:
  Verdict verdict_;
  std::string message_;
  bool may_be_slight_;  ///< Or a gross fault would slide into its operator's known loss of digits.
  Backend& backend_;
  CheckOptions options_;
  std::optional<Graph> passed_;
};

/// The attributes that stay because nothing says what the graph would mean without them.
Oddities indispensable_attributes(const Measured& specimen) {
  Oddities found;
  for (size_t position = 0; position < specimen.graph.nodes.size(); ++position) {
    for (const std::string& name : specimen.oddities) {
      Graph draft = specimen.graph;
      try {
        if (draft.nodes[position].attributes.erase(name) > 0) rebuilt(draft);
      } catch (const NoReference&) {
        found.insert(name);
      } catch (const InvalidInput&) {  // NOLINT(bugprone-empty-catch): the other operands ask for it.
      }
    }
  }
  return found;
}

struct Reduced {
  Measured specimen;
  Oddities triggers;
};

/// Takes each simpler specimen that fails alike, until a whole round gives none.
Reduced descend(Measured start, Failure& failure, bool keeps_optimisation, const Profile& profile,
                Deadline deadline) {
  std::optional<Simplifications> steps(std::in_place, std::move(start), profile);
  Oddities needed;
  size_t index = 0;
  for (size_t refused = 0; refused < steps->size() && Clock::now() < deadline;) {
    index %= steps->size();
    std::optional<Measured> next = steps->at(index);
    const Measured& current = steps->specimen();
    if (next && failure.survives_step(current.graph, next->graph) &&
        (!keeps_optimisation || failure.needs_optimisation(next->graph))) {
      if (next->complexity.nodes < current.complexity.nodes) index = 0;
      steps.emplace(*std::move(next), profile);
      needed.clear();
      refused = 0;
      continue;
    }
    if (next && next->complexity.nodes == current.complexity.nodes) {
      Strings lost;
      std::ranges::set_difference(current.oddities, next->oddities, std::back_inserter(lost));
      if (lost.size() == 1) needed.insert(lost[0]);
    }
    ++refused;
    ++index;
  }
  needed.insert_range(steps->specimen().oddities | std::views::filter(is_glaring));
  needed.merge(indispensable_attributes(steps->specimen()));
  return {steps->specimen(), std::move(needed)};
}

/// Nothing if the specimen does not get that verdict.
std::optional<Result> reduced_from(Graph specimen, Verdict verdict, Backend& backend,
                                   const CheckOptions& options, const Reducing& how, Deadline deadline) {
  if (specimen.nodes.empty()) return std::nullopt;
  // The words to keep are taken under our own names, since a user's may be words of the message too.
  name_in_order(specimen);
  const Result failed = run_specimen(specimen, backend, options);
  if (failed.verdict != verdict) return std::nullopt;
  Failure failure(failed, backend, options);
  // All wrong values look alike, so the optimiser's could otherwise turn into a kernel's on the way.
  const bool keeps_optimisation = failed.verdict == Verdict::wrong && failure.needs_optimisation(specimen);
  Reduced found = descend(Measured(specimen), failure, keeps_optimisation, options.profile, deadline);
  // By now only what the failure needs is left, so if less fails unoptimised, a pass merely uncovered that.
  if (keeps_optimisation && how.seeks_root)
    found = descend(found.specimen, failure, false, options.profile, deadline);
  auto& [smallest, triggers] = found;
  name_in_order(smallest.graph);

  Result reduced = run_specimen(smallest.graph, backend, options, {.keeps_evidence = true});
  if (!failure.is_like(reduced)) return std::nullopt;
  reduced.is_reduced = true;
  reduced.cause = Cause{.verdict = reduced.verdict,
                        .ops = reduced.ops,
                        .dtypes = dtype_names(smallest.graph),
                        .triggers = {triggers.begin(), triggers.end()},
                        .message = message_of(reduced),
                        .pass = failure.guilty_pass(smallest.graph),
                        .manner = manner_of(reduced)};
  if (reduced.mismatch) reduced.guises = guises_of(*reduced.cause, smallest.graph, backend, options);
  if (triggers.empty() && (verdict == Verdict::wrong || verdict == Verdict::crash)) {
    Evidence evidence = *reduced.evidence;
    evidence.control = failure.control_for(smallest.graph);
    reduced.evidence = std::make_shared<const Evidence>(std::move(evidence));
  }
  return reduced;
}

}  // namespace

void reduce(Result& finding, Backend& backend, const CheckOptions& options, const Reducing& how) try {
  if (!finding.evidence || !finding.evidence->data) return;
  const Graph specimen = specimen_of(finding.evidence->model.graph, finding.evidence->data->inputs);
  const Deadline deadline = Clock::now() + how.patience;
  std::optional<Result> reduced = reduced_from(specimen, finding.verdict, backend, options, how, deadline);
  if (how.seeks_root && finding.verdict != Verdict::timeout) {
    if (const auto root =
            root_of(reduced ? reduced->evidence->model.graph : specimen, finding.verdict, backend, options)) {
      if (auto deeper = reduced_from(root->specimen, root->verdict, backend, options, how, deadline))
        reduced = std::move(deeper);
    }
  }
  backend.renew();
  if (!reduced) return;
  reduced->name = finding.name;
  reduced->replay = finding.replay;
  reduced->generated = finding.generated;
  reduced->input_set = finding.input_set;
  finding.cause = reduced->cause;
  finding.guises = reduced->guises;
  finding.reduced = std::make_shared<const Result>(*std::move(reduced));
} catch (const NoReference&) {  // NOLINT(bugprone-empty-catch): the finding stands as it is.
}

}  // namespace opsmith
