#include "runner/check.h"

#include <algorithm>
#include <functional>

#include "graph/errors.h"
#include "oracle/inputs.h"
#include "oracle/oracle.h"
#include "runner/evidence.h"
#include "runner/exposure.h"
#include "runner/recomputation.h"
#include "runner/refusal.h"

namespace opsmith {
namespace {

using Clock = std::chrono::steady_clock;

/// Tight bounds are sharpened further only where exposing costs this little.
constexpr int64_t cheaply_exposed_bytes = int64_t{16} << 20;

/// Past this, some of the intermediates are tried before all are.
constexpr int64_t fully_exposed_bytes = int64_t{64} << 20;

/// Gives the result that `decide` arrives at, timed, or `inconclusive` where opsmith has no reference.
Result decided(const Case& subject, const std::function<void(Result&)>& decide) {
  const auto start = Clock::now();
  Result result = result_for(subject);
  try {
    decide(result);
  } catch (const NoReference& lack) {
    result.verdict = Verdict::inconclusive;
    result.reason = lack.what();
  }
  result.seconds = Seconds(Clock::now() - start).count();
  return result;
}

std::vector<Tensor> in_storage_types(const std::vector<Tensor>& tensors) {
  std::vector<Tensor> stored;
  stored.reserve(tensors.size());
  for (const Tensor& tensor : tensors) stored.push_back(tensor.viewed_as(storage_type(tensor.type())));
  return stored;
}

/// A data set can stand in for the graph's inputs unless it changes a value that shapes were worked out from.
bool fits(const DataSet& data, const Graph& graph) {
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const Value& input = graph.values[graph.inputs[i]];
    const bool is_written = std::ranges::contains(graph.outputs, graph.inputs[i], &Output::overwrites);
    if (storage_type(data.inputs.at(i).type()) != storage_type(input.type)) return false;
    if (input.contents && !is_written && *input.contents != data.inputs[i]) return false;
  }
  return true;
}

/// One case on one backend.
class Check {
 public:
  Check(const Case& subject, Backend& backend, const CheckOptions& options, Result& result)
      : model_(subject.model),
        backend_(backend),
        options_(options),
        result_(result),
        oracle_(model_.graph, options.profile),
        maker_(model_.graph, oracle_.longest_sum(), options.profile.finite_only || backend.info().finite_only,
               backend.info().narrow_integers) {
    for (const DataSet& data : model_.data_sets) {
      if (fits(data, model_.graph)) sets_.push_back(stored_inputs(data));
    }
    ordinary_ = sets_.size();
    for (const InputSet set : maker_.sets(options.input_sets)) {
      sets_.push_back({std::string(to_string(set)),
                       [this, set, seed = subject.seed](auto inputs) { maker_.fill(set, seed, inputs); }});
    }
  }

  void decide() {
    const Inputs* current = &sets_.front();
    try {
      compile(model_);
      if (options_.compile_only) return void(result_.reason = "compiled, and not run");
      Coverage ordinary;
      bool tight = false;
      for (const Inputs& inputs : sets_) {
        current = &inputs;
        const bool is_ordinary = current == &sets_[ordinary_];
        const Judgement judgement = run(oracle_, inputs, options_.measure_ulp && is_ordinary);
        if (judgement.mismatch) return blame(judgement, inputs);
        if (is_ordinary) ordinary = judgement.coverage();
        tight = tight || judgement.coverage().is_tight();
      }
      look_closer(tight, ordinary.is_sharp());
    } catch (const BackendFailure& failure) {
      record(result_, failure);
      question_refusal(result_, model_, current->write, backend_, options_);
      if (result_.verdict != Verdict::unsupported) keep_evidence(model_, oracle_, *current);
    }
  }

 private:
  void compile(const Model& model) { count_compile(result_, backend_.compile(model, options_.limits)); }

  Judgement run(const Oracle& oracle, const Inputs& inputs, bool measures_ulp = false) {
    inputs.write(backend_.inputs());
    count_run(result_, backend_.run());
    Judgement judgement = judge_run(oracle, model_.graph, backend_, options_.profile, measures_ulp);
    result_.worst_ulp = std::max(result_.worst_ulp, judgement.worst_ulp);
    return judgement;
  }

  void keep_evidence(const Model& model, const Oracle& oracle, const Inputs& inputs,
                     std::span<const Tensor> observed = {}) {
    result_.input_set = inputs.name;
    result_.evidence = evidence_of(model, oracle, inputs, observed);
  }

  bool can_expose(int64_t most_bytes) const {
    return model_.graph.nodes.size() > 1 && exposed_bytes(model_.graph) <= most_bytes;
  }

  /// Reports a wrong output, and which node goes wrong first if exposing the intermediates shows that.
  void blame(const Judgement& judgement, const Inputs& inputs) {
    report_wrong(result_, judgement, backend_);
    keep_evidence(model_, oracle_, inputs);
    if (!can_expose(most_exposed_bytes)) return;
    const Model exposed = expose(model_);
    try {
      compile(exposed);
      const Judgement closer = run(Oracle(exposed.graph, options_.profile, Oracle::Start::outputs), inputs);
      if (closer.mismatch) result_.suspect = producer_of(exposed.graph, closer.wrong_output);
      result_.reason += closer.mismatch
                            ? "; first wrong at " + describe_producer(exposed.graph, closer.wrong_output)
                            : "; right when intermediates are exposed";
    } catch (const BackendFailure& failure) {
      result_.reason += fmt::format("; with intermediates exposed: {}", failure.what());
    }
  }

  /// Bounds widen with depth. Where they have, this judges each node from its operands' observed values.
  void look_closer(bool tight, bool sharp) {
    if (!tight) {
      result_.verdict = Verdict::inconclusive;
      result_.reason = too_wide;
    }
    if (sharp || !can_expose(tight ? cheaply_exposed_bytes : most_exposed_bytes)) return;
    if (!can_expose(fully_exposed_bytes) && is_tight_with_some_exposed()) return pass_by_exposure();
    const Model exposed = expose(model_);
    const Oracle oracle(exposed.graph, options_.profile, Oracle::Start::outputs);
    const Inputs* current = &sets_.front();
    try {
      compile(exposed);
      for (const Inputs& inputs : sets_) {
        current = &inputs;
        const Judgement judgement = run(oracle, inputs);
        if (judgement.mismatch && blame_exposed(exposed, oracle, judgement, inputs)) return;
        if (result_.verdict == Verdict::inconclusive && is_tight_throughout(judgement)) pass_by_exposure();
      }
    } catch (const BackendFailure& failure) {
      // The exposed graph is a valid one too, but nobody asked whether the backend supports it.
      if (failure.kind == BackendFailure::Kind::unsupported) return;
      record(result_, failure);
      result_.reason.insert(0, exposure_note);
      keep_evidence(exposed, Oracle(exposed.graph, options_.profile), *current);
    }
  }

  /// Reports what is wrong only with intermediates exposed, unless a correct compiler could have done that.
  bool blame_exposed(const Model& exposed, const Oracle& oracle, const Judgement& judgement,
                     const Inputs& inputs) {
    Result before = result_;
    report_wrong(result_, judgement, backend_);
    result_.suspect = producer_of(exposed.graph, judgement.wrong_output);
    result_.reason += "; first wrong at " + describe_producer(exposed.graph, judgement.wrong_output) +
                      ", with intermediates exposed";
    keep_evidence(exposed, oracle, inputs, backend_.outputs());
    if (!is_explained_by_recomputation(exposed.graph, judgement.wrong_output, backend_, options_))
      return true;
    result_ = std::move(before);
    compile(exposed);
    return false;
  }

  void pass_by_exposure() {
    result_.verdict = Verdict::pass;
    result_.reason = "the bounds were tight only with intermediates exposed";
  }

  /// Whatever goes wrong here is left for the full exposure to meet again, and to put a name to.
  bool is_tight_with_some_exposed() try {
    const Model exposed = expose(model_, Exposure::some);
    const Oracle oracle(exposed.graph, options_.profile, Oracle::Start::outputs);
    compile(exposed);
    bool tight = false;
    for (const Inputs& inputs : sets_) {
      const Judgement judgement = run(oracle, inputs);
      if (judgement.mismatch) return false;
      tight = tight || is_tight_throughout(judgement);
    }
    return tight;
  } catch (const BackendFailure&) {
    return false;
  }

  /// By tensors rather than by elements, or large easy intermediates would vouch for a small hard one.
  bool is_tight_throughout(const Judgement& judgement) const {
    // A cube's larger elements dwarf its typical one, so of an intermediate only the smaller half must be
    // pinned.
    const auto tight = std::ranges::count_if(judgement.outputs, [](const Coverage& tensor) {
      return (tensor.numbers > 0 || tensor.size == 0) && 2 * tensor.pinned >= tensor.numbers;
    });
    return judgement.coverage(model_.graph.outputs.size()).is_tight() &&
           10 * tight >= 9 * std::ssize(judgement.outputs);
  }

  const Model& model_;
  Backend& backend_;
  const CheckOptions& options_;
  Result& result_;
  Oracle oracle_;
  InputMaker maker_;
  std::vector<Inputs> sets_;  ///< The stored ones, then our own.
  size_t ordinary_ = 0;
};

}  // namespace

Verdict verdict_of(BackendFailure::Kind kind) {
  switch (kind) {
    case BackendFailure::Kind::unsupported:
      return Verdict::unsupported;
    case BackendFailure::Kind::crash:
      return Verdict::crash;
    case BackendFailure::Kind::timeout:
      return Verdict::timeout;
    case BackendFailure::Kind::wrong:
      return Verdict::wrong;
    default:
      return Verdict::error;
  }
}

Result result_for(const Case& subject) {
  const Graph& graph = subject.model.graph;
  return {.name = subject.name,
          .replay = subject.replay,
          .generated = subject.generated,
          .description = describe(graph),
          .ops = graph.operator_names(),
          .nodes = std::ssize(graph.nodes),
          .elements = graph.boundary_elements()};
}

Result check(const Case& subject, Backend& backend, const CheckOptions& options) {
  return decided(subject, [&](Result& result) {
    if (!options.asks_only || !backend.info().declares_support)
      return Check(subject, backend, options, result).decide();
    try {
      backend.ask_about(subject.model, options.limits);
    } catch (const BackendFailure& failure) {
      record(result, failure);
    }
  });
}

Result recheck(const Model& model, const DataSet& data, Backend& backend, const CheckOptions& options,
               const Recheck& how) {
  return decided({.model = model}, [&](Result& result) {
    // Bounds that start from a wrong output are no example of right ones, so they come second.
    std::vector<Oracle> oracles = {Oracle(model.graph, options.profile)};
    if (model.graph.outputs.size() > 1)
      oracles.emplace_back(model.graph, options.profile, Oracle::Start::outputs);
    const Inputs inputs = stored_inputs(data);
    try {
      backend.compile(model, options.limits, how.disabled_passes);
      if (options.compile_only) return;
      inputs.write(backend.inputs());
      // Twice, since the first run may spoil something for the next.
      for (int runs = 0; runs < 2; ++runs) {
        backend.run();
        for (const Oracle& oracle : oracles) {
          const Judgement judgement = judge_run(oracle, model.graph, backend, options.profile);
          if (!judgement.mismatch) continue;
          if (how.keeps_evidence) result.evidence = evidence_of(model, oracle, inputs, backend.outputs());
          return report_wrong(result, judgement, backend);
        }
      }
    } catch (const BackendFailure& failure) {
      record(result, failure);
      question_refusal(result, model, inputs.write, backend, options);
      result.evidence =
          how.keeps_evidence ? evidence_of(model, oracles[0], inputs, {}) : std::make_shared<Evidence>(model);
    }
  });
}

Result verify(const Case& subject, const Profile& profile) {
  return decided(subject, [&](Result& result) {
    const Graph& graph = subject.model.graph;
    const Oracle oracle(graph, profile);
    result.verdict = Verdict::inconclusive;
    result.reason = "there are no stored outputs for these shapes";
    for (const DataSet& data : subject.model.data_sets) {
      if (data.outputs.size() != graph.outputs.size() || !fits(data, graph)) continue;
      const std::vector<Tensor> outputs = in_storage_types(data.outputs);
      result.input_set = data.name;
      for (size_t i = 0; i < outputs.size(); ++i) {
        const TensorType& expected = graph.type(graph.outputs[i].value);
        if (outputs[i].type() == storage_type(expected)) continue;
        result.verdict = Verdict::wrong;
        result.reason = fmt::format("{} is {}, not {}", graph.outputs[i].name,
                                    to_string(data.outputs[i].type()), to_string(expected));
        return void(result.evidence = evidence_of(subject.model, oracle, stored_inputs(data), {}));
      }
      const Judgement judgement = oracle.judge(in_storage_types(data.inputs), outputs);
      if (judgement.mismatch) {
        report_wrong(result, *judgement.mismatch);
        return void(result.evidence = evidence_of(subject.model, oracle, stored_inputs(data), {}));
      }
      if (judgement.coverage().is_tight()) result.verdict = Verdict::pass;
      result.reason = result.verdict == Verdict::pass ? "" : too_wide;
    }
    result.input_set.clear();
  });
}

void load_ordinary_inputs(const Case& subject, Backend& backend) {
  InputMaker(subject.model.graph, 1, true).fill(InputSet::ordinary, subject.seed, backend.inputs());
}

}  // namespace opsmith
