#include "ops/evaluate.h"

#include <algorithm>
#include <utility>

#include "numerics/leaf.h"
#include "ops/builder.h"
#include "ops/lower.h"
#include "ops/registry.h"

namespace opsmith {
namespace {

/// Reading recurses through every source that is not stored, so a very deep graph is computed in stages.
constexpr int deepest_recursion = 1000;

Lazies results_of(const Evaluation& evaluation) {
  Lazies results;
  for (size_t i = 0; i < evaluation.result_count() && evaluation.result(i).size() == 0; ++i) {
    results.push_back(exactly(Tensor(evaluation.result(i))));
  }
  if (results.size() == evaluation.result_count()) return results;

  results = operator_named(evaluation.node().op).reference(evaluation);
  for (size_t i = 0; i < evaluation.result_count(); ++i) {
    if (results.at(i)->type() != evaluation.result(i)) {
      throw std::logic_error(fmt::format("{}'s reference gives {} and its shape rule {}",
                                         evaluation.node().op, to_string(results[i]->type()),
                                         to_string(evaluation.result(i))));
    }
    if (results[i]->depth() > deepest_recursion) {
      results[i]->note({.computed_with = true, .scaled = true});
      results[i]->store();
    }
  }
  return results;
}

/// For each value, the last node that reads it.
std::vector<size_t> last_readers(const Graph& graph) {
  std::vector<size_t> last(graph.values.size());
  for (size_t position = 0; position < graph.nodes.size(); ++position) {
    for (const ValueId operand : graph.nodes[position].operands) {
      if (operand != absent) last[operand] = position;
    }
  }
  return last;
}

Tensor only_values(Source& source, const std::string& name) {
  Tensor tensor(source.type());
  source.scan(0, source.size(), [&](int64_t start, const Intervals& tile) {
    for (int64_t i = 0; i < tile.size(); ++i) {
      const bool is_point = tile.holds_integers() ? tile.integer(i).is_point() : tile.real(i).is_point();
      if (!is_point) fail<NoReference>("a shape depends on '{}', which is not exactly defined", name);
      if (tile.holds_integers()) {
        tensor.set_integer(start + i, tile.integer(i).low);
      } else {
        tensor.set_real(start + i, tile.real(i).low);
      }
    }
  });
  return tensor;
}

}  // namespace

std::vector<Lazy> evaluate(const Graph& graph, std::vector<Lazy> inputs, const std::vector<ValueId>& wanted,
                           const Profile& profile, const std::map<ValueId, Lazy>& restarts) {
  std::vector<Lazy> live(graph.values.size());
  std::map<ValueId, Lazy> kept;
  for (const ValueId id : wanted) kept[id];
  const auto define = [&](ValueId id, const Lazy& value) {
    if (const auto keep = kept.find(id); keep != kept.end()) keep->second = value;
    const auto restart = restarts.find(id);
    live[id] = restart == restarts.end() ? value : restart->second;
  };
  for (size_t i = 0; i < inputs.size(); ++i) define(graph.inputs[i], std::exchange(inputs[i], nullptr));
  for (ValueId id = 0; id < std::ssize(live); ++id) {
    if (graph.values[id].is_constant()) define(id, given(*graph.values[id].contents, profile));
  }

  const std::vector<size_t> last_reader = last_readers(graph);
  for (size_t position = 0; position < graph.nodes.size(); ++position) {
    const Node& node = graph.nodes[position];
    std::vector<Lazy> operands;
    operands.reserve(node.operands.size());
    for (const ValueId id : node.operands) operands.push_back(id == absent ? nullptr : live[id]);
    for (const ValueId id : node.operands) {
      if (id != absent && last_reader[id] == position) live[id] = nullptr;
    }
    Lazies results = results_of(Evaluation(graph, node, std::move(operands), profile));
    for (size_t i = 0; i < node.results.size(); ++i) define(node.results[i], results[i]);
  }

  std::vector<Lazy> values;
  values.reserve(wanted.size());
  for (const ValueId id : wanted) values.push_back(kept[id]);
  return values;
}

Tensor fold(const Graph& graph, ValueId result, const std::function<Tensor(ValueId)>& contents_of) {
  const Node& node = graph.nodes[graph.values[result].producer];
  GraphBuilder alone(graph.opset);
  std::vector<ValueId> operands;
  std::vector<Lazy> inputs;
  for (const ValueId id : node.operands) {
    operands.push_back(id == absent ? absent : alone.input({}, graph.type(id)));
    if (id == absent) continue;
    if (graph.values[id].contents) alone.fix(operands.back(), *graph.values[id].contents);
    inputs.push_back(whole(graph.type(id), {}, [&contents_of, id](Intervals& all, auto) {
      all.copy(0, exactly(contents_of(id))->store(), 0, all.size());
    }));
  }
  const std::vector<ValueId> results = alone.adopt(graph, node, operands);
  const ValueId own = results[std::ranges::find(node.results, result) - node.results.begin()];

  static const Profile strict = load_profile("strict");
  const Lowered lowered = lower_to_references(alone.graph(), strict);
  return only_values(*evaluate(lowered.graph, std::move(inputs), {lowered.values[own]}, strict)[0],
                     graph.values[result].name);
}

}  // namespace opsmith
