#include "triage/simpler.h"

#include <algorithm>
#include <cmath>

#include "ops/registry.h"
#include "runner/specimen.h"

namespace opsmith {
namespace {

/// Values are changed one by one only in a tensor that is about to be read by a person.
constexpr int64_t readable_elements = 8;

/// Positive, exact in every type of 8 bits or more, and unlike its neighbours.
double plain_value(DType dtype, int64_t index, ValueId leaf) {
  const auto step = static_cast<double>(((index * 3) + leaf) % 7);
  return is_float(dtype) ? 0.5 + (step / 4) : 1 + step;
}

bool is_tidy(double value) { return std::abs(value) <= 16 && value * 4 == std::trunc(value * 4); }

/// Sets each element for which `replacement` gives a value.
void replace_elements(Graph& draft, ValueId leaf,
                      const std::function<std::optional<double>(double, int64_t)>& replacement) {
  std::optional<Tensor>& contents = draft.values[leaf].contents;
  if (contents->dtype() == DType::boolean) return;
  contents = contents->clone();
  for (int64_t i = 0; i < contents->size(); ++i) {
    if (const std::optional<double> value = replacement(contents->real(i), i)) contents->set_real(i, *value);
  }
}

void make_plain(Graph& draft, ValueId leaf, const std::function<bool(double, int64_t)>& is_changed) {
  replace_elements(draft, leaf, [&](double value, int64_t i) {
    return is_changed(value, i) ? std::optional(plain_value(draft.type(leaf).dtype, i, leaf)) : std::nullopt;
  });
}

int64_t rarity_of(DType dtype) {
  return std::ranges::find(dtypes_by_ordinariness(), dtype) - dtypes_by_ordinariness().begin();
}

/// A negative number counts for more than any axis, so that axes come to be counted from the front.
double size_of(const Reals& numbers) {
  double total = 0;
  for (const double number : numbers) total += std::log2(1 + std::abs(number)) + (number < 0 ? 8 : 0);
  return total;
}

std::optional<Ints> integers_in(const Attribute& value) {
  if (const auto* one = std::get_if<int64_t>(&value)) return Ints{*one};
  const auto* all = std::get_if<Ints>(&value);
  return all == nullptr ? std::nullopt : std::optional(*all);
}

/// Simpler lists of the same length. Negative numbers may be axes of a tensor of some rank.
std::vector<Ints> simpler_lists(const Ints& list, int64_t rank) {
  std::vector<Ints> lists = {Ints(list.size(), 0), Ints(list.size(), 1), list};
  for (int64_t& number : lists.back()) number += number < 0 ? rank : 0;
  for (size_t i = 0; i < list.size() && std::ssize(list) <= 2 * readable_elements; ++i) {
    for (const int64_t number : std::set<int64_t>{0, 1, list[i] / 2, list[i] - 1}) {
      if (list[i] != number && list[i] != 0) lists.emplace_back(list)[i] = number;
    }
  }
  return lists;
}

}  // namespace

Measured::Measured(Graph specimen)
    : graph(std::move(specimen)), leaves(leaves_of(graph)), oddities(oddities_of(graph, leaves)) {
  complexity = {.nodes = std::ssize(graph.nodes),
                .outputs = std::ssize(graph.outputs),
                .oddities = std::ssize(oddities)};
  for (const Node& node : graph.nodes) {
    complexity.details += std::ssize(node.attributes) + std::ssize(node.results) + std::ssize(node.operands) -
                          std::ranges::count(node.operands, absent);
    for (const ValueId result : node.results) complexity.rare_types += rarity_of(graph.type(result).dtype);
    for (const auto& [name, value] : node.attributes) {
      if (const std::optional<Ints> list = integers_in(value); list && name != "to")
        complexity.parameters += size_of({list->begin(), list->end()});
    }
  }
  for (const ValueId leaf : leaves.data) {
    const Value& value = graph.values[leaf];
    complexity.rare_types += rarity_of(value.type.dtype);
    complexity.details += value.is_constant() ? 1 : 0;
    complexity.elements += value.type.size();
    for (const int64_t extent : value.type.shape) complexity.axes += 1 + extent;
    complexity.untidy_elements += std::ranges::count_if(value.contents->reals(), std::not_fn(is_tidy));
  }
  for (const ValueId leaf : leaves.parameters)
    complexity.parameters += size_of(graph.values[leaf].contents->reals());
}

Simplifications::Simplifications(Measured specimen, const Profile& profile)
    : specimen_(std::move(specimen)),
      profile_(profile),
      is_sound_(rebuilt_if_sound(specimen_.graph).has_value()) {
  // Oddities go before sizes: in a large tensor, a failure seldom hangs on a coincidence.
  cut_nodes();
  settle_types();
  for (size_t position = 0; position < specimen_.graph.nodes.size(); ++position) drop_details(position);
  settle_leaves();
  settle_values();
  shrink_extents();
  shrink_parameters();
}

std::optional<Measured> Simplifications::at(size_t index) try {
  Graph draft = specimen_.graph;
  edits_[index](draft);
  std::optional<Graph> graph = is_sound_ ? rebuilt_if_sound(draft) : rebuilt(draft);
  if (!graph || graph->nodes.empty()) return std::nullopt;
  // A smaller parameter or operand can make a result far larger.
  constexpr int64_t small_work = int64_t{1} << 20;
  if (estimate_work(*graph) > (2 * estimate_work(specimen_.graph)) + small_work) return std::nullopt;
  Measured candidate(*std::move(graph));
  return candidate.complexity < specimen_.complexity ? std::optional(std::move(candidate)) : std::nullopt;
} catch (const InvalidInput&) {
  return std::nullopt;
} catch (const NoReference&) {
  return std::nullopt;
}

const Graph& Simplifications::with_contents() {
  if (!evaluated_) evaluated_ = evaluated(specimen_.graph, profile_);
  return *evaluated_;
}

void Simplifications::cut_nodes() {
  const Graph& graph = specimen_.graph;
  for (size_t i = 0; i < graph.nodes.size() && graph.nodes.size() > 1; ++i)
    edits_.emplace_back([this, i](Graph& draft) { draft = node_alone(with_contents(), i); });
  for (const Node& node : graph.nodes) {
    for (const ValueId result : node.results)
      edits_.emplace_back([result](Graph& draft) { draft.outputs = {{.value = result}}; });
  }
  for (int64_t i = 0; i < std::ssize(graph.outputs); ++i)
    edits_.emplace_back([i](Graph& draft) { draft.outputs.erase(draft.outputs.begin() + i); });
  for (const Node& node : graph.nodes | std::views::reverse) {
    for (const ValueId result : node.results) {
      if (!is_read(graph, result)) continue;
      const auto contents = [this, result] { return *with_contents().values[result].contents; };
      edits_.emplace_back([=](Graph& draft) { make_input(draft, result, contents()); });
      edits_.emplace_back([=](Graph& draft) { make_constant(draft, result, contents()); });
    }
    for (const ValueId operand : node.operands) {
      if (operand != absent && graph.nodes.size() > 1)
        edits_.emplace_back([&node, operand](Graph& draft) { redirect(draft, node.results[0], operand); });
    }
  }
}

void Simplifications::settle_types() {
  const Graph& graph = specimen_.graph;
  edits_.emplace_back([](Graph& draft) { draft.symbolic_extents.clear(); });
  edits_.emplace_back([](Graph& draft) { set_opset(draft, default_opset); });
  std::set<DType> dtypes;
  for (const Value& value : graph.values) dtypes.insert(value.type.dtype);
  for (const DType from : dtypes) {
    for (const DType to : dtypes_by_ordinariness().first(rarity_of(from)))
      edits_.emplace_back([=, this](Graph& draft) { retype(draft, specimen_.leaves, from, to); });
  }
  // Data may happen to have the type of its indices.
  for (const ValueId leaf : specimen_.leaves.data) {
    edits_.emplace_back(
        [leaf](Graph& draft) { retype(draft, {.data = {leaf}}, draft.type(leaf).dtype, DType::float32); });
  }
}

void Simplifications::drop_details(size_t position) {
  const Node& node = specimen_.graph.nodes[position];
  for (const auto& [name, value] : node.attributes)
    edits_.emplace_back([=](Graph& draft) { draft.nodes[position].attributes.erase(name); });
  for (int64_t i = std::ssize(node.operands) - 1; i >= 0; --i) {
    const Arity arity = Call(specimen_.graph, node).signature().operand(i)->arity;
    if (arity == Arity::optional)
      edits_.emplace_back([=](Graph& draft) { draft.nodes[position].operands[i] = absent; });
    if (arity != Arity::variadic) continue;
    edits_.emplace_back([=](Graph& draft) {
      std::vector<ValueId>& operands = draft.nodes[position].operands;
      operands.erase(operands.begin() + i);
    });
  }
  if (node.results.size() > 1)
    edits_.emplace_back([=](Graph& draft) { draft.nodes[position].results.pop_back(); });
}

void Simplifications::settle_leaves() {
  const Graph& graph = specimen_.graph;
  for (const int64_t extent : {2, 1})
    edits_.emplace_back([=, this](Graph& draft) { resize(draft, specimen_.leaves, 0, extent); });
  for (const ValueId leaf : specimen_.leaves.data) {
    if (graph.values[leaf].is_constant())
      edits_.emplace_back([=](Graph& draft) { draft.values[leaf].is_input = true; });
    if (graph.type(leaf).rank() == 0)
      edits_.emplace_back([=](Graph& draft) { reshape_leaf(draft, leaf, {1}); });
  }
  for (const ValueId leaf : specimen_.leaves.parameters) {
    if (graph.values[leaf].is_input)
      edits_.emplace_back([=](Graph& draft) { draft.values[leaf].is_input = false; });
  }
}

void Simplifications::settle_values() {
  const std::vector<ValueId>& data = specimen_.leaves.data;
  for (const ValueId leaf : data)
    edits_.emplace_back([=](Graph& draft) { make_plain(draft, leaf, [](double, int64_t) { return true; }); });
  for (const OddValue& kind : odd_values()) {
    if (!specimen_.oddities.contains(std::string(kind.name))) continue;
    edits_.emplace_back([&](Graph& draft) {
      for (const ValueId leaf : data)
        make_plain(draft, leaf, [&](double value, int64_t) { return kind.includes(value); });
    });
  }
  // These keep a value odd in one way while taking another away.
  const auto soften = [&](double (*softened)(double, DType)) {
    edits_.emplace_back([&data, softened](Graph& draft) {
      for (const ValueId leaf : data) {
        const DType dtype = draft.type(leaf).dtype;
        replace_elements(draft, leaf, [&](double value, int64_t) {
          const double softer = softened(value, dtype);
          return softer == value ? std::nullopt : std::optional(softer);
        });
      }
    });
  };
  soften([](double value, DType dtype) {
    return std::isinf(value) ? std::copysign(info(dtype).format.max, value) : value;
  });
  soften([](double value, DType dtype) {
    return is_float(dtype) || value >= 0 ? std::abs(value) : -(value / 2);
  });
  for (const ValueId leaf : data) {
    const int64_t size = specimen_.graph.type(leaf).size();
    for (int64_t index = 0; index < size && size <= readable_elements; ++index)
      edits_.emplace_back(
          [=](Graph& draft) { make_plain(draft, leaf, [=](double, int64_t i) { return i == index; }); });
  }
}

void Simplifications::shrink_extents() {
  const Leaves& leaves = specimen_.leaves;
  for (const int64_t from : extents_of(specimen_.graph, leaves)) {
    for (const int64_t to : std::set<int64_t>{1, 2, (from + 1) / 2, from - ((from + 7) / 8)}) {
      for (const Keep keep : {Keep::first, Keep::last}) {
        if (to > 0 && to < from)
          edits_.emplace_back([=, &leaves](Graph& draft) { resize(draft, leaves, from, to, keep); });
      }
    }
  }
  for (int64_t back = 1; back <= 5; ++back) {
    edits_.emplace_back([back, &leaves](Graph& draft) {
      for (const ValueId leaf : leaves.data) {
        Value& value = draft.values[leaf];
        Shape& shape = value.type.shape;
        if (back > std::ssize(shape) || shape.size() == 1 || shape.end()[-back] != 1) continue;
        shape.erase(shape.end() - back);
        value.contents = value.contents->viewed_as(value.type);
      }
    });
  }
  for (const ValueId leaf : leaves.data) shrink_leaf(leaf);
}

void Simplifications::shrink_leaf(ValueId leaf) {
  const Shape& shape = specimen_.graph.type(leaf).shape;
  const auto offer = [&](const Shape& smaller, Keep keep) {
    edits_.emplace_back([=](Graph& draft) { reshape_leaf(draft, leaf, smaller, keep); });
  };
  if (shape.size() > 1) offer({shape.begin() + 1, shape.end()}, Keep::first);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Shape smaller = shape;
    for (const int64_t extent : std::set<int64_t>{1, (shape[axis] + 1) / 2}) {
      smaller[axis] = extent;
      if (extent == shape[axis] || extent == 0) continue;
      offer(smaller, Keep::first);
      offer(smaller, Keep::last);
    }
  }
}

void Simplifications::settle_attribute(size_t position, const std::string& name, const Attribute& value) {
  const Node& node = specimen_.graph.nodes[position];
  const std::optional<Ints> list = integers_in(value);
  if (!list || name == "to" || node.operands.empty() || node.operands[0] == absent) return;
  for (const Ints& simpler : simpler_lists(*list, specimen_.graph.type(node.operands[0]).rank()))
    edits_.emplace_back([=](Graph& draft) { draft.nodes[position].attributes[name] = simpler; });
}

void Simplifications::shrink_parameters() {
  const Graph& graph = specimen_.graph;
  for (size_t position = 0; position < graph.nodes.size(); ++position) {
    const Node& node = graph.nodes[position];
    for (const auto& [name, value] : node.attributes) settle_attribute(position, name, value);
    for (const ValueId leaf : node.operands) {
      if (!std::ranges::contains(specimen_.leaves.parameters, leaf) || !is_integer(graph.type(leaf).dtype))
        continue;
      for (const Ints& simpler :
           simpler_lists(graph.values[leaf].contents->integers(), graph.type(node.operands[0]).rank())) {
        edits_.emplace_back([=](Graph& draft) {
          draft.values[leaf].contents = Tensor::of_integers(draft.type(leaf), simpler);
        });
      }
    }
  }
}

}  // namespace opsmith
