#include "ops/edits.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "ops/builder.h"
#include "ops/evaluate.h"
#include "ops/lower.h"
#include "ops/registry.h"

namespace opsmith {
namespace {

std::vector<bool> needed_values(const Graph& draft) {
  std::vector<bool> needed(draft.values.size());
  for (const Output& output : draft.outputs) needed[output.value] = true;
  for (const Node& node : draft.nodes | std::views::reverse) {
    const auto is_needed = [&](ValueId result) {
      return needed[result] && draft.values[result].producer >= 0;
    };
    if (std::ranges::none_of(node.results, is_needed)) continue;
    for (const ValueId operand : node.operands) {
      if (operand != absent) needed[operand] = true;
    }
  }
  return needed;
}

GraphBuilder rebuild(const Graph& draft) {
  GraphBuilder builder(draft.opset);
  const std::vector<bool> needed = needed_values(draft);
  std::vector<ValueId> made(draft.values.size(), absent);
  for (size_t id = 0; id < made.size(); ++id) {
    const Value& value = draft.values[id];
    if (!needed[id] || value.producer >= 0) continue;
    made[id] = value.is_input ? builder.input(value.name, value.type)
                              : builder.constant(*value.contents, value.name);
    if (value.is_input && value.contents) builder.fix(made[id], *value.contents);
  }
  const auto is_awaited = [&](ValueId result) { return needed[result] && made[result] == absent; };
  for (const Node& node : draft.nodes) {
    if (std::ranges::none_of(node.results, is_awaited)) continue;
    std::vector<ValueId> operands = node.operands;
    for (ValueId& operand : operands) {
      require(operand == absent || made[operand] != absent, "an operand is not computed yet");
      if (operand != absent) operand = made[operand];
    }
    const std::vector<ValueId> results =
        builder.add(node.op, std::move(operands), node.attributes, node.results.size(), node.name);
    for (size_t i = 0; i < node.results.size(); ++i) {
      if (!is_awaited(node.results[i])) continue;
      made[node.results[i]] = results[i];
      builder.rename(results[i], draft.values[node.results[i]].name);
    }
  }
  for (const Output& output : draft.outputs) {
    require(made[output.value] != absent, "an output is not computed");
    if (!std::ranges::contains(builder.graph().outputs, made[output.value], &Output::value))
      builder.output(made[output.value]);
  }
  return builder;
}

Graph finished(GraphBuilder builder, const Graph& draft) {
  Graph graph = std::move(builder).finish(draft.name);
  for (const int64_t extent : draft.symbolic_extents) {
    const auto has_it = [&](ValueId input) { return std::ranges::contains(graph.type(input).shape, extent); };
    if (std::ranges::any_of(graph.inputs, has_it)) graph.symbolic_extents.push_back(extent);
  }
  return graph;
}

/// A free input will be given values that obey, and what is computed from one cannot be vouched for.
bool obeys_binding_domains(GraphBuilder builder) {
  const Graph& graph = builder.graph();
  for (const Node& node : graph.nodes) {
    const DomainRule& rule = operator_named(node.op).domain;
    for (size_t position = 0; rule && position < node.operands.size(); ++position) {
      const ValueId id = node.operands[position];
      if (id == absent || (graph.values[id].is_input && !graph.values[id].contents)) continue;
      const Domain domain = rule(Call(graph, node), position, {});
      const auto obeys = [&](double value) {
        return value >= domain.low && value <= domain.high && !(domain.nonzero && value == 0);
      };
      // Folding a constant divisor of zero into its neighbours turns infinities into NaN, and that is legal.
      const bool is_constant_divisor =
          domain.nonzero && graph.values[id].is_constant() && graph.nodes.size() > 1;
      if (is_constant_divisor && std::ranges::contains(graph.values[id].contents->reals(), 0.0)) return false;
      if (domain.binding && !std::ranges::all_of(builder.contents(id).reals(), obeys)) return false;
    }
  }
  return true;
}

/// Shape rules take a one-element tensor of any rank for a number or a list, as people write them. The
/// specification does not.
bool has_exact_ranks(const Graph& graph) {
  return std::ranges::all_of(graph.nodes, [&](const Node& node) {
    const Operator& op = operator_named(node.op);
    std::set<ValueId> asked;
    const Call call(graph, node, [&](ValueId id) { asked.insert(id); });
    op.infer(call);
    for (size_t position = 0; position < node.operands.size(); ++position) {
      if (!call.has(position)) continue;
      const Formal& formal = *call.signature().operand(position);
      const bool is_list =
          asked.contains(node.operands[position]) && std::ranges::all_of(formal.dtypes, is_integer);
      if (std::ranges::contains(op.scalar_operands, formal.name)
              ? call.type(position).size() == 1 && call.rank(position) > 0
              : is_list && call.rank(position) != 1)
        return false;
    }
    return true;
  });
}

Tensor converted(const Tensor& source, DType dtype) {
  Tensor target({dtype, source.shape()});
  for (int64_t i = 0; i < source.size(); ++i) {
    const double real = source.real(i);
    if (is_float(dtype)) {
      const double max = info(dtype).format.max;
      target.set_real(i, std::isfinite(real) ? std::clamp(real, -max, max) : real);
      continue;
    }
    const double whole = std::isnan(real) ? 0 : std::clamp(std::round(real), -0x1p64, 0x1p64);
    const Int128 value = is_float(source.dtype()) ? static_cast<Int128>(whole) : source.integer(i);
    target.set_integer(i, std::clamp(value, lowest_integer(dtype), highest_integer(dtype)));
  }
  return target;
}

Tensor refitted(const Tensor& source, const Shape& shape, Keep keep) {
  if (source.size() == 0) return Tensor::filled({source.dtype(), shape}, 1);
  Tensor target({source.dtype(), shape});
  const Ints strides = strides_of(source.shape());
  for (int64_t i = 0; i < target.size(); ++i) {
    int64_t from = 0;
    int64_t rest = i;
    for (int64_t back = 1; back <= source.type().rank(); ++back) {
      const int64_t had = source.shape().end()[-back];
      const int64_t has = back <= std::ssize(shape) ? shape.end()[-back] : 1;
      const int64_t skipped = keep == Keep::last ? std::max<int64_t>(had - has, 0) : 0;
      from += ((rest % has) + skipped) % had * strides.end()[-back];
      rest /= has;
    }
    if (is_float(source.dtype())) {
      target.set_real(i, source.real(from));
    } else {
      target.set_integer(i, source.integer(from));
    }
  }
  return target;
}

}  // namespace

Graph rebuilt(const Graph& draft) { return finished(rebuild(draft), draft); }

std::optional<Graph> rebuilt_if_sound(const Graph& draft) try {
  GraphBuilder builder = rebuild(draft);
  if (builder.graph().nodes.empty() || !has_exact_ranks(builder.graph()) || !obeys_binding_domains(builder))
    return std::nullopt;
  return finished(std::move(builder), draft);
} catch (const InvalidInput&) {
  return std::nullopt;
} catch (const NoReference&) {
  return std::nullopt;
}

Graph standardised(const Graph& graph) { return rebuilt(lower(graph, &Operator::is_standard).graph); }

Graph node_alone(const Graph& graph, size_t position) {
  const Node& node = graph.nodes[position];
  GraphBuilder builder(graph.opset);
  std::map<ValueId, ValueId> made = {{absent, absent}};
  std::vector<ValueId> operands;
  for (const ValueId id : node.operands) {
    if (!made.contains(id)) {
      const Value& value = graph.values[id];
      made[id] = value.is_constant() ? builder.constant(*value.contents, value.name)
                                     : builder.input(value.name, value.type);
      if (value.contents) builder.fix(made[id], *value.contents);
    }
    operands.push_back(made[id]);
  }
  for (const ValueId result : builder.adopt(graph, node, std::move(operands))) builder.output(result);
  return finished(std::move(builder), graph);
}

Leaves leaves_of(const Graph& graph) {
  std::vector<bool> decides_shape(graph.values.size());
  // Shape and Size have a result whatever their operand holds, so only folding tells what is asked for.
  const std::function<Tensor(ValueId)> ask = [&](ValueId id) {
    const Value& value = graph.values[id];
    if (!decides_shape[id] && value.producer >= 0) fold(graph, id, ask);
    decides_shape[id] = true;
    return value.contents.value();
  };
  for (const Node& node : graph.nodes) operator_named(node.op).infer(Call(graph, node, ask));
  Leaves leaves;
  for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
    if (graph.values[id].producer < 0) (decides_shape[id] ? leaves.parameters : leaves.data).push_back(id);
  }
  return leaves;
}

bool is_read(const Graph& graph, ValueId value) {
  return std::ranges::any_of(graph.nodes,
                             [&](const Node& node) { return std::ranges::contains(node.operands, value); });
}

bool are_siblings(std::string_view a, std::string_view b) {
  const Operator* const first = find_operator(a);
  const Operator* const second = find_operator(b);
  if (first == nullptr || second == nullptr || first->family != second->family) return a == b;
  const Signature* const one = first->signature_in(newest_opset());
  const Signature* const other = second->signature_in(newest_opset());
  return one != nullptr && other != nullptr &&
         std::ranges::equal(one->operands, other->operands, {}, &Formal::arity, &Formal::arity);
}

void make_input(Graph& draft, ValueId value, std::optional<Tensor> contents) {
  Value& leaf = draft.values[value];
  leaf = {.name = leaf.name,
          .type = contents ? contents->type() : leaf.type,
          .contents = contents,
          .is_input = true};
}

void make_constant(Graph& draft, ValueId value, Tensor contents) {
  make_input(draft, value, std::move(contents));
  draft.values[value].is_input = false;
}

void redirect(Graph& draft, ValueId from, ValueId to) {
  for (Node& node : draft.nodes) std::ranges::replace(node.operands, from, to);
  for (Output& output : draft.outputs) {
    if (output.value == from) output.value = to;
  }
}

ValueId insert_node(Graph& draft, size_t position, std::string op, std::vector<ValueId> operands,
                    Attributes attributes) {
  const auto result = static_cast<ValueId>(draft.values.size());
  draft.values.push_back({.producer = static_cast<int32_t>(position)});
  draft.nodes.insert(draft.nodes.begin() + static_cast<ptrdiff_t>(position),
                     {std::move(op), {}, std::move(operands), {result}, std::move(attributes), draft.opset});
  return result;
}

ValueId add_constant(Graph& draft, Tensor contents) {
  draft.values.push_back({.type = contents.type(), .contents = contents});
  return static_cast<ValueId>(draft.values.size() - 1);
}

void add_output(Graph& draft, ValueId value) { draft.outputs.push_back({.value = value}); }

void name_in_order(Graph& graph) {
  std::map<char, int> counts;
  for (Value& value : graph.values) {
    const char letter = value.is_input ? 'x' : value.is_constant() ? 'c' : 't';
    value.name = letter + std::to_string(counts[letter]++);
  }
  for (Output& output : graph.outputs) output.name = graph.values[output.value].name;
}

void set_opset(Graph& draft, int opset) {
  draft.opset = opset;
  for (Node& node : draft.nodes) {
    const Operator& op = operator_named(node.op);
    const Signature* const next = op.signature_in(opset);
    // The builder turns attributes into operands by itself.
    while (next != nullptr && !node.operands.empty() && next->operand(node.operands.size() - 1) == nullptr) {
      const std::string& name = op.signature_in(node.opset)->operand(node.operands.size() - 1)->name;
      const ValueId last = node.operands.back();
      if (last == absent || !draft.values[last].contents || !next->attributes.contains(name)) break;
      node.attributes[name] = draft.values[last].contents->integers();
      node.operands.pop_back();
    }
  }
}

void retype(Graph& draft, const Leaves& leaves, DType from, DType to) {
  std::vector<ValueId> changing = leaves.data;
  // Some operators ask for the contents of a bound or a fill value, which has the type of the data.
  if (from != DType::int64) changing.append_range(leaves.parameters);
  for (const ValueId id : changing) {
    Value& leaf = draft.values[id];
    if (leaf.type.dtype != from) continue;
    leaf.type.dtype = to;
    if (leaf.contents) leaf.contents = converted(*leaf.contents, to);
  }
  for (Node& node : draft.nodes) {
    for (auto& [name, value] : node.attributes) {
      if ((name == "to" || name.ends_with("dtype")) && value == as_attribute(from)) value = as_attribute(to);
      if (const auto* tensor = std::get_if<Tensor>(&value); tensor != nullptr && tensor->dtype() == from)
        value = converted(*tensor, to);
    }
  }
}

void reshape_leaf(Graph& draft, ValueId leaf, const Shape& shape, Keep keep) {
  Value& value = draft.values[leaf];
  // An empty tensor may have other extents whose product is vast.
  constexpr double most_new_elements = 1 << 22;
  if (std::ranges::fold_left(shape, 1.0, std::multiplies{}) >
      static_cast<double>(value.type.size()) + most_new_elements)
    return;
  value.type.shape = shape;
  if (value.contents) value.contents = refitted(*value.contents, shape, keep);
}

void resize(Graph& draft, const Leaves& leaves, int64_t from, int64_t to, Keep keep) {
  for (const ValueId leaf : leaves.data) {
    Shape shape = draft.type(leaf).shape;
    if (!std::ranges::contains(shape, from)) continue;
    std::ranges::replace(shape, from, to);
    reshape_leaf(draft, leaf, shape, keep);
  }
  std::ranges::replace(draft.symbolic_extents, from, to);
  std::set<ValueId> shapes;
  for (const Node& node : draft.nodes) {
    const Signature& signature = *operator_named(node.op).signature_in(node.opset);
    const std::optional<size_t> position = signature.operand_position("shape");
    if (position && *position < node.operands.size()) shapes.insert(node.operands[*position]);
  }
  for (const ValueId leaf : leaves.parameters) {
    if (!shapes.contains(leaf)) continue;
    Ints extents = draft.values[leaf].contents->integers();
    std::ranges::replace(extents, from, to);
    draft.values[leaf].contents = Tensor::of_integers(draft.type(leaf), extents);
  }
}

Ints extents_of(const Graph& graph, const Leaves& leaves) {
  std::set<int64_t, std::greater<>> extents;
  for (const ValueId leaf : leaves.data) extents.insert_range(graph.type(leaf).shape);
  return {extents.begin(), extents.end()};
}

}  // namespace opsmith
