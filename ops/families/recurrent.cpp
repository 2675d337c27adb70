// RNN, GRU and LSTM, unrolled over the sequence.
#include <algorithm>
#include <array>

#include "numerics/rounding.h"
#include "ops/latitude.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

enum : size_t { input, weights, recurrences, biases, lengths, initial_h, initial_c, peepholes };

/// Each step is some dozens of nodes.
constexpr int64_t longest_sequence = 4096;

struct Activation {
  std::string_view name;
  /// The defaults of the parameters that it takes.
  std::optional<double> alpha;
  std::optional<double> beta;
};

constexpr auto known_activations = std::to_array<Activation>({
    {"Relu"},
    {"Tanh"},
    {"Sigmoid"},
    {"Softsign"},
    {"Softplus"},
    {"LeakyRelu", 0.01F},
    {"ThresholdedRelu", 1},
    {"Elu", 1},
    {"HardSigmoid", 0.2F, 0.5},
    {"Affine", 1, 0},
    {"ScaledTanh", 1, 1},
});

Activation activation_named(std::string_view name) {
  const auto* const found = std::ranges::find(known_activations, name, &Activation::name);
  require(found != known_activations.end(), "unknown activation '{}'", name);
  return *found;
}

Term activated(const Expansion& call, const Activation& f, const Term& x) {
  const auto number = [&](double value) { return coefficient(x, value); };
  // The specification's formulas, which lose more near zero than the operators of the same names may.
  const auto tanh = [&](const Term& y) {
    const Term direct = node("Tanh", {y});
    return call.profile() != nullptr ? hull(direct, (node("Sigmoid", {y + y}) * number(2)) - number(1))
                                     : direct;
  };
  if (f.name == "Tanh") return tanh(x);
  if (f.name == "ScaledTanh") return number(*f.alpha) * tanh(number(*f.beta) * x);
  if (f.name == "Softplus") return node("Log", {number(1) + node("Exp", {x})});
  if (f.name == "Affine") return (number(*f.alpha) * x) + number(*f.beta);
  Attributes parameters;
  if (f.alpha) parameters["alpha"] = *f.alpha;
  if (f.beta) parameters["beta"] = *f.beta;
  const Term y = node(f.name, {x}, parameters);
  // Here it is said to keep x = alpha, which the operator of that name drops.
  if (f.name == "ThresholdedRelu" && call.profile() != nullptr)
    return hull(y, where(x < number(*f.alpha), number(0), x));
  return y;
}

struct State {
  Term h;
  Term c;
};

/// One direction of a node.
struct Cell {
  /// The `index`th activation, of its clipped operand.
  Term apply(size_t index, const Term& x) const { return activated(call, activations[index], clipped(x)); }
  Term clipped(const Term& x) const {
    if (!call.has("clip")) return x;
    return node("Min",
                {node("Max", {x, coefficient(x, -call.real("clip"))}), coefficient(x, call.real("clip"))});
  }
  /// The columns of one gate.
  Term gate(const Term& all, int64_t index) const { return slice(all, -1, index * size, (index + 1) * size); }
  /// h R^T + Rb, for one gate.
  Term recurrence(const Term& h, int64_t index) const {
    const Term product = node("MatMul", {h, gate(r, index)});
    return bias ? product + gate(bias, index) : product;
  }

  const Expansion& call;
  int64_t size;
  std::span<const Activation> activations;
  Term r;  ///< Transposed.
  Term bias;
  Term p;
};

// A step gets X W^T + Wb, for all gates.

State rnn_step(const Cell& cell, const Term& x, const State& last) {
  return {cell.apply(0, x + cell.recurrence(last.h, 0))};
}

State gru_step(const Cell& cell, const Term& x, const State& last) {
  const Term update = cell.apply(0, cell.gate(x, 0) + cell.recurrence(last.h, 0));
  const Term reset = cell.apply(0, cell.gate(x, 1) + cell.recurrence(last.h, 1));
  const Term carried = cell.call.flag("linear_before_reset") ? reset * cell.recurrence(last.h, 2)
                                                             : cell.recurrence(reset * last.h, 2);
  const Term candidate = cell.apply(1, cell.gate(x, 2) + carried);
  return {((update.scalar(1) - update) * candidate) + (update * last.h)};
}

State lstm_step(const Cell& cell, const Term& x, const State& last) {
  const auto sum = [&](int64_t index) { return cell.gate(x, index) + cell.recurrence(last.h, index); };
  const auto gate = [&](int64_t index, const Term& c) {
    return cell.apply(0, cell.p ? sum(index) + (cell.gate(cell.p, index) * c) : sum(index));
  };
  const Term in = gate(0, last.c);
  const Term forget = cell.call.flag("input_forget") ? in.scalar(1) - in : gate(2, last.c);
  const Term c = (forget * last.c) + (in * cell.apply(1, sum(3)));
  // The cell state is the input of an activation, but of no gate: implementations differ on clipping it.
  const bool may_clip = cell.call.has("clip") && cell.call.profile() != nullptr;
  return {gate(1, c) * activated(cell.call, cell.activations[2], may_clip ? hull(c, cell.clipped(c)) : c), c};
}

struct Network {
  const char* name;
  int64_t gates;
  Strings activations;  ///< The defaults, for one direction.
  State (*step)(const Cell&, const Term&, const State&);
};

int64_t direction_count(std::string_view direction) {
  require(direction == "forward" || direction == "reverse" || direction == "bidirectional",
          "'direction' must be forward, reverse or bidirectional, not '{}'", direction);
  return direction == "bidirectional" ? 2 : 1;
}

struct Sizes {
  int64_t gates = 0;
  bool batch_first = false;
  int64_t directions = 0;
  int64_t steps = 0;
  int64_t batch = 0;
  int64_t features = 0;
  int64_t hidden = 0;

  Sizes(const Network& network, const Shape& x, bool batch_first, std::string_view direction)
      : gates(network.gates), batch_first(batch_first), directions(direction_count(direction)) {
    require(x.size() == 3, "'X' must have rank 3, not shape {}", x);
    steps = x[batch_first ? 1 : 0];
    batch = x[batch_first ? 0 : 1];
    features = x[2];
  }

  Sizes(const Network& network, const Call& call)
      : Sizes(network, call.shape(), call.flag("layout"), call.text("direction")) {
    require_rank(call, recurrences, 3, 3);
    hidden = call.shape(recurrences)[2];
  }

  /// Of any operand after the first.
  Shape shape(size_t operand) const {
    if (operand == weights || operand == recurrences)
      return {directions, gates * hidden, operand == weights ? features : hidden};
    if (operand == biases || operand == peepholes)
      return {directions, (operand == biases ? 2 * gates : 3) * hidden};
    if (operand == lengths) return {batch};
    return batch_first ? Shape{batch, directions, hidden} : Shape{directions, batch, hidden};
  }
};

/// Those of each direction in turn. Each takes the next alpha and the next beta only if it has a use for
/// them.
std::vector<Activation> activations_of(const Call& call, const Network& network, int64_t directions) {
  const size_t count = network.activations.size() * directions;
  // RNN's default is a list of two, whatever the direction.
  const Strings names = call.has("activations") ? call.texts("activations") : Strings{};
  require(names.empty() || names.size() == count || (count == 1 && names.size() == 2),
          "'activations' must name {} function(s), not {}", count, names.size());
  std::vector<Activation> activations;
  for (size_t i = 0; i < count; ++i)
    activations.push_back(
        activation_named(names.empty() ? network.activations[i % network.activations.size()] : names[i]));
  for (const auto& [name, member] :
       {std::pair{"activation_alpha", &Activation::alpha}, {"activation_beta", &Activation::beta}}) {
    const Reals values = call.has(name) ? call.reals(name) : Reals{};
    size_t used = 0;
    for (Activation& activation : activations) {
      if (activation.*member && used < values.size()) activation.*member = values[used++];
    }
  }
  return activations;
}

void draw_activations(Draw& draw, const Network& network, int64_t directions) {
  Choices& choices = draw.choices();
  Strings names;
  for (int64_t direction = 0; direction < directions; ++direction) {
    for (const std::string& usual : network.activations)
      names.emplace_back(choices.chance(0.5) ? usual : choices.pick(known_activations).name);
  }
  names = std::get<Strings>(draw.parameter("activations", names));
  Reals alphas;
  Reals betas;
  for (const std::string& name : names) {
    if (activation_named(name).alpha) alphas.push_back(choices.pick({0.1, 0.25, 0.5, 0.8}));
    if (activation_named(name).beta) betas.push_back(choices.pick({0.25, 0.5, 0.7}));
  }
  // These two are no operators, so they have no defaults to borrow.
  const bool needed = std::ranges::contains(names, "Affine") || std::ranges::contains(names, "ScaledTanh");
  if (!needed && choices.chance(0.3)) return;
  if (!alphas.empty()) draw.reals("activation_alpha", alphas);
  if (!betas.empty()) draw.reals("activation_beta", betas);
}

void draw_network(Draw& draw, const Network& network) {
  Choices& choices = draw.choices();
  const bool batch_first = draw.flag("layout", 0.15);
  const std::string direction =
      draw.text("direction", choices.pick({"forward", "forward", "reverse", "bidirectional"}));
  // Bounds widen severalfold with each step.
  Shape x{choices.between(1, info(draw.dtype()).bits == 16 ? 2 : 4), draw.extent(5), draw.extent(34)};
  if (batch_first) std::swap(x[0], x[1]);
  Sizes sizes(network, draw.operand_shaped(input, x), batch_first, direction);
  const Shape* const given = draw.wished_shape(weights);
  sizes.hidden = draw.integer(
      "hidden_size", given != nullptr && given->size() == 3 ? (*given)[1] / network.gates : draw.extent(18));
  require(sizes.hidden >= 0 && sizes.hidden <= max_elements, "'hidden_size' cannot be {}", sizes.hidden);
  for (size_t operand = weights; operand <= peepholes; ++operand) {
    if (operand <= recurrences || draw.includes(operand, operand == biases ? 0.7 : 0.4))
      draw.operand_shaped(operand, sizes.shape(operand));
  }
  if (draw.sets("activations", 0.35)) draw_activations(draw, network, sizes.directions);
  if (draw.sets("clip", 0.25)) draw.real("clip", choices.pick({1.0, 1.3, 2.0}));
  draw.flag("linear_before_reset");
  draw.flag("input_forget", 0.2);
  draw.results(choices.between(1, std::ssize(draw.signature().results)));
}

Types network_type(const Call& call, const Network& network) {
  const int64_t layout = call.integer("layout", 0);
  require(layout == 0 || layout == 1, "'layout' must be 0 or 1, not {}", layout);
  const Sizes sizes(network, call);
  require(call.integer("hidden_size", sizes.hidden) == sizes.hidden, "'hidden_size' must be {}, as 'R' says",
          sizes.hidden);
  for (size_t operand = weights; operand <= peepholes; ++operand) {
    if (!call.has(operand)) continue;
    require(call.shape(operand) == sizes.shape(operand), "'{}' must have shape {}, not {}",
            call.signature().operand(operand)->name, sizes.shape(operand), call.shape(operand));
  }
  require(!call.has("clip") || call.real("clip") >= 0, "'clip' must not be negative");
  activations_of(call, network, sizes.directions);
  const TensorType state{call.dtype(), sizes.shape(initial_h)};
  TensorType all = state;
  all.shape.insert(all.shape.begin() + layout, 1, sizes.steps);
  return {all, state, state};
}

/// Weights shrink with the sums that they are in, so that gates do not saturate and errors grow slowly.
Domain network_domain(const Call& call, size_t operand, const Network& network) {
  const Sizes sizes(network, call);
  if (operand == lengths) return {.low = 1, .high = static_cast<double>(sizes.steps), .binding = true};
  if (operand != weights && operand != recurrences) return operand == input ? Domain{} : Domain{-0.5, 0.5};
  const double reach = 1 / std::sqrt(static_cast<double>(std::max<int64_t>(sizes.shape(operand)[2], 1)));
  return {-reach, reach};
}

/// One direction's h after each step, and its last h and c: [steps, 1, batch, hidden] and [1, batch, hidden].
std::array<Term, 3> unrolled(const Expansion& x, const Network& network, const Sizes& sizes,
                             int64_t direction) {
  // 16-bit types accumulate in float32, but are stored as they are between products and between steps.
  const DType working = x.profile() != nullptr ? accumulator_of(x.dtype(), *x.profile()) : x.dtype();
  const auto stored = [&](const Term& term) { return term ? cast(cast(term, x.dtype()), working) : term; };
  const auto own = [&](size_t operand, const Shape& shape, int64_t axis = 0) {
    return x.has(operand) ? cast(reshape(slice(x[operand], axis, direction, direction + 1), shape), working)
                          : Term{};
  };
  const int64_t width = sizes.gates * sizes.hidden;
  const Term bias = own(biases, {2 * width});
  const std::vector<Activation> activations = activations_of(x, network, sizes.directions);
  const size_t count = network.activations.size();
  const Cell cell{x,
                  sizes.hidden,
                  std::span(activations).subspan(direction * count, count),
                  transpose(own(recurrences, {width, sizes.hidden}), {1, 0}),
                  bias ? slice(bias, 0, width, 2 * width) : Term{},
                  own(peepholes, {3 * sizes.hidden})};

  const Term sequence = cast(sizes.batch_first ? transpose(x[input], {1, 0, 2}) : x[input], working);
  Term projected =
      stored(node("MatMul", {sequence, transpose(own(weights, {width, sizes.features}), {1, 0})}));
  if (bias) projected = projected + slice(bias, 0, 0, width);

  const Shape shape{sizes.batch, sizes.hidden};
  const Term zeros = expand(sequence.scalar(0), shape);
  const auto initial = [&](size_t operand) {
    return x.has(operand) ? own(operand, shape, sizes.batch_first ? 1 : 0) : zeros;
  };
  State state{initial(initial_h), initial(initial_c)};
  std::vector<Term> outputs(sizes.steps);
  const bool backward = direction == 1 || x.text("direction") == "reverse";
  for (int64_t turn = 0; turn < sizes.steps; ++turn) {
    const int64_t step = backward ? sizes.steps - 1 - turn : turn;
    // Past its length, a sequence keeps its state and shows zeros.
    const Term running =
        x.has(lengths) ? x[lengths].scalar(static_cast<double>(step)) < reshape(x[lengths], {sizes.batch, 1})
                       : Term{};
    const auto if_running = [&](const Term& then, const Term& otherwise) {
      return running ? where(running, then, otherwise) : then;
    };
    const State next =
        network.step(cell, reshape(slice(projected, 0, step, step + 1), {sizes.batch, width}), state);
    outputs[step] = reshape(if_running(next.h, zeros), {1, 1, sizes.batch, sizes.hidden});
    state = {stored(if_running(next.h, state.h)), next.c ? stored(if_running(next.c, state.c)) : zeros};
  }
  const Shape last{1, sizes.batch, sizes.hidden};
  return {node("Concat", outputs, {{"axis", 0}}), reshape(state.h, last), reshape(state.c, last)};
}

Terms network_results(const Expansion& x, const Network& network) {
  const Sizes sizes(network, x);
  if (sizes.steps == 0 || sizes.steps > longest_sequence)
    fail<NoReference>("{}: no reference for a sequence of {} steps; 1 to {} have one", network.name,
                      sizes.steps, longest_sequence);
  std::vector<std::array<Term, 3>> directions;
  for (int64_t direction = 0; direction < sizes.directions; ++direction)
    directions.push_back(unrolled(x, network, sizes, direction));
  Terms results;
  for (size_t i = 0; i < x.result_count(); ++i) {
    Term y = directions[0].at(i);
    if (sizes.directions == 2) y = node("Concat", {y, directions[1].at(i)}, {{"axis", -3}});
    if (sizes.batch_first) y = transpose(y, i == 0 ? Ints{2, 0, 1, 3} : Ints{1, 0, 2});
    results.push_back(cast(y, x.dtype()));
  }
  return results;
}

Operator record(const Network& network) {
  return {
      .name = network.name,
      .draw = [network](Draw& draw) { draw_network(draw, network); },
      .domain = [network](const Call& call, size_t operand,
                          const Domain&) { return network_domain(call, operand, network); },
      .infer = [network](const Call& call) { return network_type(call, network); },
      .decomposition = [network](const Expansion& x) { return network_results(x, network); },
      .terms = [](const Call& call) { return call.shape()[2] + call.shape(recurrences)[2]; },
      .steps =
          [network](const Call& call) {
            const Sizes sizes(network, call);
            return sizes.directions * std::min(sizes.steps, longest_sequence);
          },
  };
}

}  // namespace

std::vector<Operator> recurrent() {
  return {
      record({"RNN", 1, {"Tanh"}, rnn_step}),
      record({"GRU", 3, {"Sigmoid", "Tanh"}, gru_step}),
      record({"LSTM", 4, {"Sigmoid", "Tanh", "Tanh"}, lstm_step}),
  };
}

}  // namespace opsmith::families
