#include "fuzz/growth.h"

#include <algorithm>

#include "fuzz/policy.h"
#include "ops/edits.h"
#include "ops/registry.h"
#include "oracle/inputs.h"

namespace opsmith {
namespace {

/// After this many operators that do not fit what is there, a step adds an Identity.
constexpr int most_tries = 32;

class Growth {
 public:
  Growth(Graph start, const Stock& stock) : draft_(std::move(start)), stock_(stock) {
    for (const ValueId input : draft_.inputs) {
      if (!draft_.values[input].contents) usable_.push_back(input);
    }
    for (const Node& node : draft_.nodes) usable_.append_range(node.results);
  }

  int64_t size() const { return std::ssize(draft_.nodes); }

  bool add_node(const Operator& op, int64_t room, Choices& choices) {
    std::vector<ValueId> anchors = {some_value(choices)};
    const Signature* const signature = op.signature_in(draft_.opset);
    const TensorType first = draft_.type(anchors[0]);
    if (signature == nullptr || signature->operands.empty() || !signature->operands[0].allows(first.dtype))
      return false;
    const Formal* const second = signature->operand(1);
    if (second != nullptr && second->type_name == signature->operands[0].type_name &&
        choices.chance(policy::joins_two_values))
      anchors.push_back(some_value_like(first, /*broadcasts=*/true, choices));
    std::erase(anchors, absent);
    Wishes wishes{.elements = std::clamp<int64_t>(first.size(), 1, stock_.operand_elements())};
    for (const ValueId anchor : anchors) {
      wishes.shapes.push_back(draft_.type(anchor).shape);
      wishes.dtypes.push_back(draft_.type(anchor).dtype);
    }
    const std::optional<Graph> piece = stock_.draw_node(op, draft_.opset, wishes, choices);
    return piece && std::ssize(piece->nodes) <= room && splice(*piece, anchors, choices);
  }

  /// The motif's first input takes the shape of a value, and what has the same extents follows suit.
  bool add_motif(const Graph& motif, int64_t room, Choices& choices) {
    if (motif.inputs.empty() || std::ssize(motif.nodes) > room) return false;
    const ValueId anchor = some_value(choices);
    const TensorType type = draft_.type(anchor);
    const Shape& own = motif.type(motif.inputs[0]).shape;
    if (type.size() > stock_.operand_elements()) return false;
    Graph draft = motif;
    const Leaves leaves = leaves_of(motif);
    constexpr int64_t longest_weight = 64;
    for (const auto& [from, to] :
         std::views::zip(own | std::views::reverse, type.shape | std::views::reverse)) {
      if (to <= longest_weight) resize(draft, leaves, from, to);
    }
    reshape_leaf(draft, motif.inputs[0], type.shape);
    const std::optional<Graph> fitted = rebuilt_if_sound(draft);
    const std::optional<Graph> piece =
        fitted ? adapted(*fitted, draft_.opset, type.dtype, stock_) : std::nullopt;
    return piece && splice(*piece, {anchor}, choices);
  }

  void add_identity() {
    const ValueId last = usable_.back();
    usable_.push_back(insert_node(draft_, draft_.nodes.size(), "Identity", {last}));
    draft_.values.back().type = draft_.type(last);
  }

  Graph finish(Choices& choices) && {
    draft_.outputs.clear();
    std::vector<bool> is_used(draft_.values.size());
    for (const Node& node : draft_.nodes) {
      for (const ValueId operand : node.operands) {
        if (operand != absent) is_used[operand] = true;
      }
    }
    for (const Node& node : draft_.nodes) {
      for (const ValueId result : node.results) {
        if (!is_used[result] || choices.chance(policy::exposes_intermediate)) add_output(draft_, result);
      }
    }
    return rebuilt(draft_);
  }

 private:
  ValueId some_value(Choices& choices) const {
    return choices.chance(policy::follows_last_value) ? usable_.back() : choices.pick(usable_);
  }

  /// `absent` if there is none.
  ValueId some_value_like(const TensorType& type, bool broadcasts, Choices& choices) const {
    std::vector<ValueId> alike;
    for (const ValueId id : usable_ | std::views::reverse | std::views::take(policy::most_nodes)) {
      const TensorType& other = draft_.type(id);
      if (other == type ||
          (broadcasts && other.dtype == type.dtype && broadcasts_to(other.shape, type.shape)))
        alike.push_back(id);
    }
    return alike.empty() ? absent : choices.pick(alike);
  }

  /// Copies a graph in, with the anchors for its first inputs. Only an input that may hold anything is tied
  /// to a value that is there, so an index stays in range and a divisor is not zero.
  bool splice(const Graph& piece, const std::vector<ValueId>& anchors, Choices& choices) {
    const std::vector<Domain> domains = domains_of(piece);
    std::vector<ValueId> ids(piece.values.size(), absent);
    for (size_t i = 0; i < std::max(piece.inputs.size(), anchors.size()); ++i) {
      const ValueId input = i < piece.inputs.size() ? piece.inputs[i] : absent;
      const bool is_free = input != absent && !piece.values[input].contents && !domains[input].binding;
      if (i < anchors.size() && !(is_free && piece.type(input) == draft_.type(anchors[i]))) return false;
      if (i < anchors.size()) {
        ids[input] = anchors[i];
      } else if (is_free && choices.chance(policy::shares_operand)) {
        ids[input] = some_value_like(piece.type(input), /*broadcasts=*/false, choices);
      }
    }
    for (size_t id = 0; id < ids.size(); ++id) {
      if (ids[id] != absent) continue;
      ids[id] = static_cast<ValueId>(draft_.values.size());
      draft_.values.emplace_back(piece.values[id]).name.clear();
    }
    for (Node node : piece.nodes) {
      for (auto* list : {&node.operands, &node.results}) {
        for (ValueId& id : *list) id = id == absent ? absent : ids[id];
      }
      usable_.append_range(node.results | std::views::reverse);
      draft_.nodes.push_back(std::move(node));
    }
    return true;
  }

  Graph draft_;
  const Stock& stock_;
  std::vector<ValueId> usable_;
};

}  // namespace

std::optional<Graph> adapted(const Graph& motif, int opset, std::optional<DType> dtype, const Stock& stock) {
  Graph draft = motif;
  if (dtype && !motif.inputs.empty())
    retype(draft, leaves_of(motif), motif.type(motif.inputs[0]).dtype, *dtype);
  set_opset(draft, opset);
  return stock.admitted(draft);
}

Graph grown(Graph start, int64_t nodes, const Stock& stock, std::span<const Operator* const> favourites,
            std::span<const Graph> motifs, Choices& choices) {
  Growth growth(std::move(start), stock);
  while (growth.size() < nodes) {
    // Each step has a stream of its own, so that a change to one of libFuzzer's bytes changes one step.
    Choices step(choices.bits());
    const auto add = [&] {
      const int64_t room = nodes - growth.size();
      if (!favourites.empty() && step.chance(policy::adds_named_operator))
        return growth.add_node(*step.pick(favourites), room, step);
      if (step.chance(policy::adds_motif)) return growth.add_motif(step.pick(motifs), room, step);
      if (step.chance(policy::adds_common_operator))
        return growth.add_node(operator_named(step.pick(policy::common_operators)), room, step);
      return growth.add_node(*step.pick(stock.operators()), room, step);
    };
    int tries = 0;
    while (tries < most_tries && !add()) ++tries;
    if (tries == most_tries) growth.add_identity();
  }
  return std::move(growth).finish(choices);
}

}  // namespace opsmith
