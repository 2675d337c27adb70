#include "fuzz/variation.h"

#include <algorithm>
#include <array>

#include "fuzz/policy.h"
#include "ops/edits.h"
#include "ops/registry.h"
#include "oracle/inputs.h"

namespace opsmith {
namespace {

constexpr int most_tries = 8;

/// Each change edits `draft_`, and need not leave it valid.
class Change {
 public:
  Change(const Graph& graph, const Leaves& leaves, const Stock& stock, Choices& choices)
      : graph_(graph), leaves_(leaves), stock_(stock), choices_(choices), draft_(graph) {}

  Graph draw() && {
    static constexpr std::array changes = {
        &Change::type,      &Change::type,      &Change::extent,   &Change::extent,   &Change::rank,
        &Change::broadcast, &Change::broadcast, &Change::redraw,   &Change::redraw,   &Change::sibling,
        &Change::order,     &Change::no_op,     &Change::consumer, &Change::constant, &Change::contents,
        &Change::sharing,   &Change::number};
    (this->*choices_.pick(changes))();
    return std::move(draft_);
  }

 private:
  ValueId some_leaf() { return choices_.pick(leaves_.data); }
  size_t some_position() { return choices_.below(graph_.nodes.size()); }
  int64_t some_extent() { return choices_.pick({0, 0, 0, 1, 1, 1, 2, 3, 5, 8, 16, 17, 33, 64}); }

  void type() {
    const ValueId value = choices_.chance(0.6) ? some_leaf() : graph_.nodes[some_position()].results[0];
    const DType to =
        choices_.chance(0.6) ? choices_.pick(policy::usual_other_types) : choices_.pick(all_dtypes()).dtype;
    if (to != DType::complex64) retype(draft_, leaves_, graph_.type(value).dtype, to);
  }

  void extent() {
    const Ints extents = extents_of(graph_, leaves_);
    if (extents.empty()) return;
    const int64_t from = choices_.pick(extents);
    resize(draft_, leaves_, from, some_extent());
  }

  /// Of all the data of the highest rank together.
  void rank() {
    int64_t highest = 0;
    for (const ValueId leaf : leaves_.data) highest = std::max(highest, graph_.type(leaf).rank());
    const int64_t wanted = choices_.between(0, highest + 2);
    const int64_t added = choices_.between(1, 3);
    for (const ValueId leaf : leaves_.data) {
      Shape shape = graph_.type(leaf).shape;
      if (std::ssize(shape) > wanted) shape.erase(shape.begin(), shape.end() - wanted);
      if (std::ssize(shape) == highest && wanted > highest)
        shape.insert(shape.begin(), wanted - highest, added);
      reshape_leaf(draft_, leaf, shape);
    }
  }

  /// Of one operand alone.
  void broadcast() {
    const ValueId leaf = some_leaf();
    Shape shape = graph_.type(leaf).shape;
    const uint64_t kind = choices_.below(6);
    if (kind == 0) {
      shape = Shape(choices_.below(6), 1);
    } else if (kind == 1) {
      shape = graph_.type(graph_.nodes[some_position()].results[0]).shape;
    } else if (kind == 2 || shape.empty()) {
      const int64_t extent = choices_.pick({1, 1, 1, 2, 3});
      shape.insert(shape.begin(), choices_.between(1, 3), extent);
    } else if (kind == 3) {
      shape.erase(shape.begin(), shape.begin() + choices_.between(1, std::ssize(shape)));
    } else {
      int64_t& extent = shape[choices_.below(shape.size())];
      extent = extent == 1 ? choices_.between(2, 5) : 1;
    }
    reshape_leaf(draft_, leaf, shape);
  }

  /// Draws a node's attributes and further operands afresh, and takes one of them or all.
  void redraw() {
    Node& node = draft_.nodes[some_position()];
    Wishes wishes{.elements = stock_.operand_elements()};
    for (const ValueId operand : node.operands) {
      if (operand == absent || std::ranges::contains(leaves_.parameters, operand)) break;
      if (!wishes.shapes.empty() && graph_.values[operand].is_constant() && choices_.chance(0.25)) break;
      wishes.shapes.push_back(graph_.type(operand).shape);
      wishes.dtypes.push_back(graph_.type(operand).dtype);
    }
    const std::optional<Graph> other =
        stock_.draw_node(operator_named(node.op), graph_.opset, wishes, choices_);
    if (!other) return;
    const Node& drawn = other->nodes[0];
    if (!drawn.attributes.empty() && choices_.chance(0.5)) {
      const auto& [name, value] =
          *std::next(drawn.attributes.begin(), choices_.between(0, std::ssize(drawn.attributes) - 1));
      node.attributes[name] = value;
      return;
    }
    node.attributes = drawn.attributes;
    node.operands.resize(wishes.shapes.size());
    for (const ValueId operand : drawn.operands | std::views::drop(wishes.shapes.size())) {
      node.operands.push_back(operand == absent ? absent : static_cast<ValueId>(draft_.values.size()));
      if (operand != absent) draft_.values.push_back(other->values[operand]);
    }
  }

  /// One number of an attribute or of a parameter, or their order.
  void number() {
    const auto nudge = [&](Ints numbers) {
      if (numbers.empty() || choices_.chance(0.2)) {
        choices_.shuffle(numbers);
        return numbers;
      }
      int64_t& one = numbers[choices_.below(numbers.size())];
      const int64_t near = std::clamp<int64_t>(one, -max_elements, max_elements);
      one = choices_.pick<int64_t>({0, 1, -1, 2, -2, near + 1, near - 1});
      return numbers;
    };
    if (!leaves_.parameters.empty() && choices_.chance(0.5)) {
      Value& leaf = draft_.values[choices_.pick(leaves_.parameters)];
      if (is_integer(leaf.type.dtype))
        leaf.contents = Tensor::of_integers(leaf.type, nudge(leaf.contents->integers()));
      return;
    }
    for (auto& [name, value] : draft_.nodes[some_position()].attributes) {
      if (const auto* list = std::get_if<Ints>(&value); list != nullptr && choices_.chance(0.5))
        value = nudge(*list);
      if (name == "axis") value = nudge({std::get<int64_t>(value)})[0];
    }
  }

  void sibling() {
    Node& node = draft_.nodes[some_position()];
    std::vector<const Operator*> siblings = stock_.operators();
    std::erase_if(siblings, [&](const Operator* op) {
      return op->name == node.op || !are_siblings(op->name, node.op);
    });
    if (!siblings.empty()) node.op = choices_.pick(siblings)->name;
  }

  void order() {
    std::vector<ValueId>& operands = draft_.nodes[some_position()].operands;
    if (operands.size() > 1) std::swap(operands.end()[-2], operands.back());
  }

  void no_op() {
    const size_t position = some_position();
    const size_t slot = choices_.below(graph_.nodes[position].operands.size());
    const ValueId x = graph_.nodes[position].operands[slot];
    if (x == absent) return;
    const TensorType& type = graph_.type(x);
    const auto with = [&](double value) {
      return std::vector{x, add_constant(draft_, Tensor::filled({type.dtype, {}}, value))};
    };
    const std::vector<Node> no_ops = {
        {.op = "Identity", .operands = {x}},
        {.op = "Dropout", .operands = {x}},
        {.op = "Cast", .operands = {x}, .attributes = {{"to", as_attribute(type.dtype)}}},
        {.op = "Reshape", .operands = {x}, .attributes = {{"shape", type.shape}}},
        {.op = "Expand", .operands = {x}, .attributes = {{"shape", type.shape}}},
        {.op = "Concat", .operands = {x}, .attributes = {{"axis", int64_t{0}}}},
        {.op = "Mul", .operands = with(1)},
        {.op = "Add", .operands = with(0)}};
    const Node added = choices_.pick(no_ops);
    const ValueId same = insert_node(draft_, position, added.op, added.operands, added.attributes);
    draft_.nodes[position + 1].operands[slot] = same;
  }

  void consumer() {
    const Node& node = graph_.nodes[some_position()];
    const size_t end = graph_.nodes.size();
    const uint64_t kind = choices_.below(3);
    if (kind == 0) return add_output(draft_, node.results[0]);
    add_output(draft_, kind == 1 ? insert_node(draft_, end, choices_.pick({"Neg", "Identity", "Shape"}),
                                               {node.results[0]})
                                 : insert_node(draft_, end, node.op, node.operands, node.attributes));
  }

  /// A constant becomes an input that holds the same, or an input a constant.
  void constant() {
    const ValueId leaf =
        !leaves_.parameters.empty() && choices_.chance(0.3) ? choices_.pick(leaves_.parameters) : some_leaf();
    const Value& value = graph_.values[leaf];
    if (value.contents) return void(draft_.values[leaf].is_input = !value.is_input);
    make_constant(draft_, leaf,
                  draw_contents(value.type, domains_of(graph_)[leaf], policy::constant_is_special, choices_));
  }

  void contents() {
    const ValueId leaf = some_leaf();
    const Value& value = graph_.values[leaf];
    if (value.is_constant())
      draft_.values[leaf].contents = draw_contents(value.type, domains_of(graph_)[leaf], 0.6, choices_);
  }

  /// An operand becomes some other value of its type.
  void sharing() {
    std::vector<ValueId>& operands = draft_.nodes[some_position()].operands;
    ValueId& operand = operands[choices_.below(operands.size())];
    if (operand == absent || graph_.values[operand].contents) return;
    std::vector<ValueId> alike;
    for (ValueId id = 0; id < std::ssize(graph_.values); ++id) {
      if (id != operand && graph_.type(id) == graph_.type(operand)) alike.push_back(id);
    }
    if (!alike.empty()) operand = choices_.pick(alike);
  }

  const Graph& graph_;
  const Leaves& leaves_;
  const Stock& stock_;
  Choices& choices_;
  Graph draft_;
};

bool is_same(const Graph& a, const Graph& b) {
  const auto value_key = [](const Value& value) {
    return std::tie(value.type, value.contents, value.is_input);
  };
  const auto node_key = [](const Node& node) { return std::tie(node.op, node.operands, node.attributes); };
  return a.outputs.size() == b.outputs.size() &&
         std::ranges::equal(a.nodes, b.nodes, {}, node_key, node_key) &&
         std::ranges::equal(a.values, b.values, {}, value_key, value_key);
}

}  // namespace

Graph varied(const Graph& graph, const Stock& stock, int64_t most_nodes, Choices& choices) {
  const Leaves leaves = leaves_of(graph);
  for (int tries = 0; tries < most_tries && !leaves.data.empty(); ++tries) {
    const Graph draft = Change(graph, leaves, stock, choices).draw();
    if (is_same(draft, graph) || std::ssize(draft.nodes) > most_nodes) continue;
    std::optional<Graph> changed = stock.admitted(draft);
    if (changed && changed->nodes.size() >= graph.nodes.size()) return *std::move(changed);
  }
  return graph;
}

}  // namespace opsmith
