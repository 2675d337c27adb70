#include "fuzz/generate.h"

#include <algorithm>

#include "fuzz/growth.h"
#include "fuzz/motifs.h"
#include "fuzz/packed.h"
#include "fuzz/policy.h"
#include "fuzz/single.h"
#include "fuzz/variation.h"
#include "ops/edits.h"
#include "ops/registry.h"
#include "oracle/inputs.h"

namespace opsmith {
namespace {

/// Wishes constrain one another in ways that a draw need not foresee, so a request gets this many tries
/// before it is called impossible. Without wishes, the first always succeeds.
constexpr int most_tries = 64;

Wishes wishes_of(const FuzzRequest& request, const Operator& op) {
  Wishes wishes{request.shapes, request.dtypes, {}, std::max<int64_t>(request.mean_elements / 3, 1)};
  for (const auto& [name, value] : request.attributes) wishes.attributes[op.parameter_name(name)] = value;
  return wishes;
}

/// From 2 on, as many between 2 and 4 as between 25 and 50.
int64_t some_size(Choices& choices) {
  const int64_t largest =
      std::max<int64_t>(policy::most_nodes >> choices.pick({0U, 1U, 2U, 3U, 3U, 4U, 4U, 4U}), 2);
  return choices.between(2, largest);
}

/// Turns some inputs into constants, hides some extents, and names the values in order.
void settle_inputs(Graph& graph, bool makes_constants, Choices& choices) {
  const double share = makes_constants ? choices.pick(policy::constant_shares) : 0;
  const std::vector<Domain> domains = domains_of(graph);
  for (const ValueId input : graph.inputs) {
    const bool is_first = input == graph.inputs[0];
    if (graph.values[input].contents || !choices.chance(is_first ? share / 8 : share)) continue;
    make_constant(graph, input,
                  draw_contents(graph.type(input), domains[input], policy::constant_is_special, choices));
  }
  std::erase_if(graph.inputs, [&](ValueId input) { return !graph.values[input].is_input; });
  if (!graph.inputs.empty() && choices.chance(policy::has_symbolic_extents)) {
    for (const int64_t extent : graph.type(choices.pick(graph.inputs)).shape) {
      if (choices.chance(0.6) && !std::ranges::contains(graph.symbolic_extents, extent))
        graph.symbolic_extents.push_back(extent);
    }
  }
  name_in_order(graph);
}

}  // namespace

Generator::Generator(FuzzRequest request) : request_(std::move(request)) {
  for (const std::string& name : request_.operators) named_.push_back(&operator_named(name));
  Choices trial(0);
  for (const Operator* op : named_) as_requested(*op, trial);
  if (request_.wants_graphs()) {
    require(request_.layouts == Layouts{},
            "a layout is for one operator at a time, not for --nodes or --corpus");
    require(!named_.empty() ||
                (request_.shapes.empty() && request_.attributes.empty() && request_.dtypes.size() < 2),
            "name the operator that the shapes, types and attributes are for");
    stock_.emplace(request_);
    require(!stock_->operators().empty(), "the backend has no operator in that opset");
    corpus_ = corpus_motifs(request_.corpus, request_.mean_elements);
    any_graph(0, trial);
    return;
  }
  if (!named_.empty()) return;
  std::string rule;
  for (const Operator& op : all_operators()) {
    try {
      as_requested(op, trial);
      named_.push_back(&op);
    } catch (const InvalidInput& error) {
      if (rule.empty()) rule = error.what();
    }
  }
  require(!named_.empty(), "no operator can meet this request; for example, {}", rule);
}

Graph Generator::as_requested(const Operator& op, Choices& choices) const {
  const Wishes wishes = wishes_of(request_, op);
  const bool is_packed = request_.layouts != Layouts{};
  const auto attempt = [&](int opset) {
    if (!is_packed) return single_node(op, opset, wishes, choices);
    Wishes on_image = wishes;
    if (wishes.shapes.empty())
      on_image.shapes = {
          {choices.between(1, 2), choices.between(1, 40), choices.between(1, 18), choices.between(1, 18)}};
    return packed(single_node(op, opset, on_image, choices), request_.layouts);
  };
  const std::vector<int> opsets = request_.opset ? std::vector{*request_.opset} : opsets_of(op);
  const bool has_wishes =
      is_packed || !wishes.shapes.empty() || !wishes.dtypes.empty() || !wishes.attributes.empty();
  for (int tries_left = has_wishes ? most_tries : 1; tries_left > 1; --tries_left) {
    try {
      return attempt(choices.pick(opsets));
    } catch (const InvalidInput&) {  // NOLINT(bugprone-empty-catch): the last try reports the rule.
    }
  }
  // The newest opset allows the most, so what it refuses is the request's own fault.
  return attempt(has_wishes ? opsets.back() : choices.pick(opsets));
}

int Generator::some_opset(Choices& choices) const {
  const bool is_usual = choices.chance(policy::uses_default_opset);
  return is_usual && std::ranges::contains(stock_->opsets(), default_opset) ? default_opset
                                                                            : choices.pick(stock_->opsets());
}

std::optional<Graph> Generator::start_from_operator(const Operator& op, Choices& choices) const {
  std::vector<int> opsets = stock_->opsets();
  std::erase_if(opsets, [&](int opset) { return !stock_->has(op, opset); });
  if (opsets.empty()) return std::nullopt;
  const int opset = choices.pick(opsets);
  return stock_->draw_node(op, opset, wishes_of(request_, op), choices);
}

std::optional<Graph> Generator::start_from_motif(const Operator* op, Choices& choices) const {
  const bool is_users = !corpus_.empty() && choices.chance(policy::motif_is_users);
  std::vector<const Graph*> fitting;
  for (const Graph& motif : is_users ? corpus_ : library_motifs()) {
    if ((op == nullptr || std::ranges::contains(motif.nodes, op->name, &Node::op)) &&
        std::ssize(motif.nodes) <= request_.nodes.value_or(max_elements))
      fitting.push_back(&motif);
  }
  if (fitting.empty()) return std::nullopt;
  const Graph& motif = *choices.pick(fitting);
  const std::optional<DType> dtype =
      request_.dtypes.empty() ? std::nullopt : std::optional(request_.dtypes[0]);
  std::optional<Graph> graph = adapted(motif, some_opset(choices), dtype, *stock_);
  if (!graph && std::ranges::contains(stock_->opsets(), motif.opset))
    graph = adapted(motif, motif.opset, dtype, *stock_);
  return graph;
}

Graph Generator::any_graph(uint64_t index, Choices& choices) const {
  const Operator* const named = named_.empty() ? nullptr : &operator_for(index);
  // What the user gave for the first node must stay as it is.
  const bool is_pinned =
      !request_.shapes.empty() || !request_.attributes.empty() || request_.dtypes.size() > 1;
  const bool wants_motif = !is_pinned && choices.chance(policy::starts_from_motif);
  const bool grows = choices.chance(wants_motif ? policy::motif_grows : policy::operator_grows);
  const int64_t added = grows ? some_size(choices) - 1 : 0;

  std::optional<Graph> graph = wants_motif ? start_from_motif(named, choices) : std::nullopt;
  const bool is_motif = graph.has_value();
  for (int tries = 0; !graph && tries < most_tries; ++tries)
    graph = start_from_operator(named != nullptr ? *named : *choices.pick(stock_->operators()), choices);
  require(graph || named != nullptr, "no operator that the backend has can meet this request");
  if (!graph) graph = standardised(as_requested(*named, choices));

  const int64_t most_nodes = request_.nodes.value_or(policy::most_nodes);
  const auto change = [&] {
    const Graph changed = varied(*graph, *stock_, most_nodes, choices);
    const auto first_type = [](const Graph& of) { return of.values[0].type.dtype; };
    const bool keeps_operator =
        named == nullptr || std::ranges::contains(changed.nodes, named->name, &Node::op);
    if (keeps_operator && (request_.dtypes.empty() || first_type(changed) == first_type(*graph)))
      graph = changed;
  };
  for (int changes = is_motif ? choices.pick(policy::changes_to_motif) : 0; changes > 0; --changes) change();
  const int64_t nodes = request_.nodes.value_or(std::min(std::ssize(graph->nodes) + added, most_nodes));
  if (nodes > std::ssize(graph->nodes)) {
    graph = grown(*std::move(graph), nodes, *stock_, named_, library_motifs(), choices);
    if (!is_pinned && choices.chance(policy::grown_graph_is_changed)) change();
  }
  settle_inputs(*graph, !is_motif || grows, choices);
  return *std::move(graph);
}

Case Generator::draw(uint64_t index, Choices& choices) const {
  Graph graph = stock_ ? any_graph(index, choices) : as_requested(operator_for(index), choices);
  std::string name = fmt::format("{}#{}", graph.name, index);
  return {.name = std::move(name), .model = {std::move(graph)}, .seed = choices.bits(), .generated = true};
}

Case Generator::at(uint64_t seed, uint64_t index) const {
  Choices choices(derive_seed(seed, index));
  return draw(index, choices);
}

}  // namespace opsmith
