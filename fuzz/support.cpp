#include "fuzz/support.h"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "fuzz/single.h"
#include "ops/registry.h"
#include "runner/pool.h"
#include "runner/replacement.h"
#include "worker/places.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

/// One refusal may be of an attribute's form, so a binding gets several draws to be accepted.
constexpr int draws_per_binding = 8;
/// A refusal that is the same for several draws running is of the types.
constexpr int most_repeats = 2;
constexpr size_t most_bindings = 2048;

/// Each version of each standard operator, by the like of `Add-14`.
std::map<std::string, const Signature*> all_versions() {
  std::map<std::string, const Signature*> versions;
  for (const Operator& op : all_operators()) {
    for (const int opset : op.is_standard() ? opsets_of(op) : std::vector<int>{}) {
      const Signature* const signature = op.signature_in(opset);
      versions[fmt::format("{}-{}", op.name, signature->since_opset)] = signature;
    }
  }
  return versions;
}

Binding binding_of(const Graph& graph, const Node& node) {
  const Signature& signature = Call(graph, node).signature();
  Binding binding;
  for (size_t i = 0; i < node.operands.size(); ++i) {
    if (node.operands[i] != absent)
      binding[signature.operand(i)->type_name] = graph.type(node.operands[i]).dtype;
  }
  for (size_t i = 0; i < node.results.size(); ++i)
    binding[signature.result(i)->type_name] = graph.type(node.results[i]).dtype;
  return binding;
}

std::vector<Binding> bindings_in(const Signature& signature) {
  std::map<std::string, DTypes> choices;
  for (const auto* formals : {&signature.operands, &signature.results}) {
    for (const Formal& formal : *formals) choices.emplace(formal.type_name, formal.dtypes);
  }
  std::vector<Binding> bindings(1);
  for (const auto& [name, dtypes] : choices) {
    std::vector<Binding> longer;
    for (const Binding& binding : bindings) {
      for (const DType dtype : dtypes) {
        if (dtype != DType::complex64) longer.emplace_back(binding)[name] = dtype;
      }
    }
    bindings = std::move(longer);
  }
  Choices(0).shuffle(bindings);
  bindings.resize(std::min(bindings.size(), most_bindings));
  return bindings;
}

struct Probe {
  const Operator* op = nullptr;
  int opset = 0;
  Binding wanted;
  uint64_t seed = 0;  ///< Its own, so that its draws do not depend on how other probes fare.
  Binding drawn;      ///< The specification's text, or an operand left out, can make it differ.
  std::optional<Verdict> verdict;
  bool was_refused = false;
  std::string refusal;
  int repeats = 0;  ///< Of that refusal.
};

std::vector<Probe> all_probes() {
  std::vector<Probe> probes;
  for (const Operator& op : all_operators()) {
    for (const int opset : op.is_standard() ? opsets_of(op) : std::vector<int>{}) {
      const Signature& signature = *op.signature_in(opset);
      if (opset != std::max(signature.since_opset, oldest_opset)) continue;
      for (Binding& binding : bindings_in(signature))
        probes.push_back({&op, opset, std::move(binding), probes.size()});
    }
  }
  return probes;
}

/// Each probe is one job's alone, and is named by its position.
class ProbeSink : public Sink {
 public:
  explicit ProbeSink(std::vector<Probe>& probes) : probes_(probes) {}
  void add(Result result) override {
    Probe& probe = probes_[std::stoull(result.name)];
    probe.verdict = result.verdict;
    probe.repeats =
        result.verdict == Verdict::unsupported && result.reason == probe.refusal ? probe.repeats + 1 : 0;
    probe.refusal = std::move(result.reason);
    probe.was_refused = probe.was_refused || result.verdict == Verdict::unsupported;
  }

 private:
  std::vector<Probe>& probes_;
};

/// An earlier probe may have corrupted the worker, and which one came earlier depends on timing.
void confirm_crash(Result& result, Backend& backend, const CheckOptions& options) {
  if (result.verdict == Verdict::crash && result.evidence)
    result = check({.name = result.name, .model = result.evidence->model}, backend, options);
}

/// Empty if the user has no cache.
fs::path cache_file(const BackendSpec& spec) {
  const fs::path cache = worker::user_cache();
  if (cache.empty()) return {};
  std::string build = fmt::format("{} {} {}", OPSMITH_VERSION, spec.text(), Backend(spec).info().version);
  if (spec.options.contains("lib") && spec.via.empty())
    build += std::to_string(fs::last_write_time(spec.options.at("lib")).time_since_epoch().count());
  return cache / "support" /
         fmt::format("{}-{:016x}.json", spec.name, derive_seed(all_operators().size(), build));
}

}  // namespace

std::function<bool(const Formal&, DType)> preference_for(const Binding& binding) {
  return [&binding](const Formal& formal, DType dtype) {
    const auto bound = binding.find(formal.type_name);
    return bound == binding.end() || bound->second == dtype;
  };
}

Support Support::probe(RunOptions options) {
  options.check.input_sets = 1;
  options.check.compile_only = false;
  options.check.asks_only = true;
  options.duration.reset();
  options.triage = confirm_crash;
  Support support;
  std::vector<Probe> probes = all_probes();
  for (int round = 1; round <= draws_per_binding; ++round) {
    const auto make = [&](uint64_t index, Case& subject) {
      Probe& probe = probes[index];
      subject.name = std::to_string(index);
      Choices choices(derive_seed(round, probe.seed));
      const Wishes wishes{.elements = 16, .prefers = preference_for(probe.wanted)};
      subject.model.graph = single_node(*probe.op, probe.opset, wishes, choices);

      probe.drawn = binding_of(subject.model.graph, subject.model.graph.nodes[0]);
    };
    ProbeSink sink(probes);
    run_cases({probes.size(), make}, options, sink);
    std::erase_if(probes, [&](const Probe& probe) {
      // What always fails in some other way is no gap but a bug, for the run to find.
      // A crash costs a new worker, so it is not asked for again.
      const bool is_taken = probe.verdict == Verdict::pass || probe.verdict == Verdict::wrong ||
                            (probe.verdict == Verdict::crash && !probe.was_refused) ||
                            (round == draws_per_binding && !probe.was_refused && !probe.drawn.empty());
      if (!is_taken) return probe.repeats == most_repeats;
      std::vector<Binding>& known = support.bindings_[probe.op->signature_in(probe.opset)];
      if (!std::ranges::contains(known, probe.drawn)) known.push_back(probe.drawn);
      if (probe.verdict == Verdict::pass) support.opsets_.insert(probe.opset);
      return true;
    });
  }
  return support;
}

Support Support::of(const RunOptions& options) {
  const fs::path file = cache_file(options.backend.value());
  Support support;
  try {
    const auto cached = nlohmann::json::parse(std::ifstream(file));
    cached.at("opsets").get_to(support.opsets_);
    for (const auto& [name, signature] : all_versions()) {
      if (cached.at("bindings").contains(name)) cached["bindings"][name].get_to(support.bindings_[signature]);
    }
    return support;
  } catch (const nlohmann::json::exception&) {
    support = probe(options);
  }
  require(!support.opsets_.empty() || options.stopped(), "{} ran none of the operators",
          options.backend->text());
  try {
    nlohmann::json fields = {{"opsets", support.opsets_}};
    for (const auto& [name, signature] : all_versions())
      fields["bindings"][name] = support.bindings_[signature];
    if (!file.empty() && !options.stopped()) Replacement(file).commit(fields.dump());
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the next run probes again.
  }
  return support;
}

const std::vector<Binding>& Support::bindings(const Operator& op, int opset) const {
  static const std::vector<Binding> none;
  const auto found = bindings_.find(op.signature_in(opset));
  return found == bindings_.end() ? none : found->second;
}

bool Support::allows(const Graph& graph) const {
  return std::ranges::all_of(graph.nodes, [&](const Node& node) {
    const Binding binding = binding_of(graph, node);
    return std::ranges::any_of(bindings(operator_named(node.op), node.opset), [&](const Binding& known) {
      return std::ranges::all_of(binding, [&](const auto& bound) {
        const auto other = known.find(bound.first);
        return other == known.end() || other->second == bound.second;
      });
    });
  });
}

}  // namespace opsmith
