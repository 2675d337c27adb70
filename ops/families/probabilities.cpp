// Softmax and its kin, and the losses over class probabilities.
#include "ops/latitude.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

Operator along_axis(const char* name, Term (*formula)(const Expansion&, int64_t axis)) {
  return {.name = name,
          .draw = [](Draw& draw) { draw.axis(std::ssize(draw.operand(0, {.min_rank = 1, .axes = "axis"}))); },
          .infer =
              [](const Call& call) {
                call.axis(call.rank());
                return call.type(0);
              },
          .decomposition = [formula](const Expansion& x) { return formula(x, x.axis(x.rank())); }};
}

/// What the function bodies of Softmax and LogSoftmax share, in the working type.
struct Exponentials {
  Exponentials(const Expansion& call, int64_t axis) {
    const Term x = cast(call[0], working_type(call, call.dtype()));
    const Term top = reduce_over("ReduceMax", x, {axis});
    shifted = x - top;
    powers = node("Exp", {shifted});
    // Beside an infinity the shift makes the sum NaN; in the text's formula it is infinite.
    sum = either_where(
        call, reduce_over("ReduceSum", powers, {axis}),
        [&] { return node("Equal", {top, x.scalar(infinity)}); }, [&] { return x.scalar(infinity); });
  }

  Term shifted;
  Term powers;
  Term sum;
};

Term softmax(const Expansion& call, int64_t axis) {
  const Exponentials e(call, axis);
  return narrowed(call, e.powers / e.sum, call.dtype());
}

Term log_softmax(const Expansion& call, int64_t axis) {
  const Exponentials e(call, axis);
  // The function body's formula, and the text's.
  const Term y =
      either(call, e.shifted - node("Log", {e.sum}), [&] { return node("Log", {e.powers / e.sum}); });
  return narrowed(call, y, call.dtype());
}

Term hardmax(const Expansion& call, int64_t axis) {
  if (call.type(0).size() == 0) return call[0];
  Shape along(call.rank(), 1);
  along[axis] = call.shape()[axis];
  const Term positions =
      call.constant(Tensor::of_integers({DType::int64, along}, first_integers(along[axis])));
  const Term hot =
      cast(node("Equal", {positions, node("ArgMax", {call[0]}, {{"axis", axis}})}), call.dtype());
  // Beside a NaN, no element need count as the maximum.
  const auto has_nan = [&] { return reduce_over("ReduceMax", node("IsNaN", {call[0]}), {axis}); };
  return either_where(call, hot, has_nan, [&] { return hot.scalar(0); });
}

/// [N, C, d...] without its classes.
Shape samples_of(Shape scores) {
  scores.erase(scores.begin() + 1);
  return scores;
}

void draw_loss(Draw& draw) {
  Choices& choices = draw.choices();
  const Shape scores = draw.operand(0, {.min_rank = 2, .may_be_empty = false});
  const int64_t classes = scores[1];
  const Shape samples = samples_of(scores);
  draw.operand_shaped(1, samples);
  if (draw.includes(2)) draw.operand_shaped(2, {classes});
  draw.text("reduction", choices.pick({"none", "sum", "mean"}));
  if (draw.sets("ignore_index")) {
    const int64_t among = classes > 1 ? choices.between(0, classes - 1) : -1;
    draw.integer("ignore_index", choices.pick<int64_t>({among, among, -1, classes, -100}));
  }
}

Domain loss_domain(const Call& call, size_t operand, const Domain& /*result*/) {
  if (operand != 1) return operand == 2 ? positive : Domain{};
  // A domain has no gaps, so it reaches the ignored label only next to the classes.
  const int64_t classes = call.shape()[1];
  const int64_t ignored = call.integer("ignore_index", 0);
  return {.low = ignored == -1 ? -1.0 : 0.0,
          .high = static_cast<double>(ignored == classes ? classes : classes - 1),
          .binding = true};
}

Types loss_types(const Call& call) {
  require_rank(call, 0, 2);
  const Shape samples = samples_of(call.shape());
  const int64_t classes = call.shape()[1];
  require(call.shape(1) == samples, "scores of shape {} need labels of shape {}, not {}", call.shape(),
          samples, call.shape(1));
  require(classes > 0 || element_count(samples) == 0, "scores of shape {} have no class", call.shape());
  if (call.has(2)) {
    require(call.shape(2) == Shape{classes}, "the weights must have shape [{}], not {}", classes,
            call.shape(2));
  }
  const std::string reduction = call.text("reduction");
  require(reduction == "none" || reduction == "sum" || reduction == "mean",
          "reduction '{}' is not none, sum or mean", reduction);
  return {TensorType{call.dtype(), reduction == "none" ? samples : Shape{}}, call.type(0)};
}

Term loss(const Expansion& call, const Term& log_probabilities) {
  Shape column = call.shape();
  column[1] = 1;
  Term labels = reshape(cast(call[1], DType::int64), column);
  Term ignored;
  if (call.has("ignore_index")) {
    const Ints label = {call.integer("ignore_index")};
    ignored = node("Equal", {labels, call.constant(Tensor::of_integers({DType::int64, {}}, label))});
  }
  const auto heeded = [&](const Term& x) { return ignored ? where(ignored, x.scalar(0), x) : x; };
  labels = heeded(labels);
  const Term picked = -node("GatherElements", {log_probabilities, labels}, {{"axis", int64_t{1}}});
  const Term weights = call.has(2) ? node("Gather", {call[2], labels}) : Term{};
  const std::string reduction = call.text("reduction");
  const Ints all = first_integers(call.rank());
  return stepwise(call, picked, [&](const Term& x) {
    const Term losses = heeded(weights ? x * cast(weights, x.dtype()) : x);
    if (reduction == "none") return losses;
    const Term sum = reduce_over("ReduceSum", losses, all);
    if (reduction == "sum") return sum;
    const Term applied = weights ? cast(weights, x.dtype()) : expand(x.scalar(1), column);
    const Term divisor = reduce_over("ReduceSum", heeded(applied), all);
    // The specification does not say what the mean of no samples is.
    return either_where(
        call, sum / divisor, [&] { return node("Equal", {divisor, x.scalar(0)}); },
        [&] { return x.scalar(0); });
  });
}

}  // namespace

std::vector<Operator> probabilities() {
  return {
      along_axis("Softmax", softmax),
      along_axis("LogSoftmax", log_softmax),
      along_axis("Hardmax", hardmax),
      {.name = "NegativeLogLikelihoodLoss",
       .draw = draw_loss,
       .domain = loss_domain,
       .infer = loss_types,
       .decomposition = [](const Expansion& x) { return loss(x, x[0]); }},
      {.name = "SoftmaxCrossEntropyLoss",
       .draw =
           [](Draw& draw) {
             draw_loss(draw);
             draw.results(draw.choices().between(1, 2));
           },
       .domain = loss_domain,
       .infer = loss_types,
       .decomposition =
           [](const Expansion& x) {
             const Term log_probabilities = node("LogSoftmax", {x[0]}, {{"axis", int64_t{1}}});
             return Terms{loss(x, log_probabilities), log_probabilities};
           }},
  };
}

}  // namespace opsmith::families
