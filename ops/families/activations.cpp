#include <algorithm>
#include <numbers>

#include "numerics/conversion.h"
#include "numerics/elementwise.h"
#include "numerics/leaf.h"
#include "numerics/movement.h"
#include "numerics/sums.h"
#include "ops/latitude.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

using Formula = Term (*)(const Expansion& call, const Term& x);
/// An attribute, and values to draw it from.
using Options = std::pair<const char*, Reals>;

Operator activation(const char* name, Formula formula, std::vector<Options> attributes = {},
                    DomainRule domain = keeps_sign) {
  return {.name = name,
          .draw =
              [attributes = std::move(attributes)](Draw& draw) {
                draw_unary(draw);
                for (const auto& [attribute, values] : attributes) {
                  if (draw.sets(attribute, 0.75)) draw.real(attribute, draw.choices().pick(values));
                }
              },
          .domain = std::move(domain),
          .infer = same_type,
          .decomposition =
              [formula](const Expansion& call) {
                return stepwise(call, call[0], [&](const Term& x) { return formula(call, x); });
              }};
}

Term at_least(const Term& x, double bound) { return node("Max", {x, x.scalar(bound)}); }
Term at_most(const Term& x, double bound) { return node("Min", {x, x.scalar(bound)}); }

/// Where x is infinite, the formula gives NaN and the function has a limit. The specification chooses
/// neither.
Term or_limit(const Expansion& call, const Term& y, const Term& x, double at, double limit) {
  return either_where(
      call, y, [&] { return node("Equal", {x, x.scalar(at)}); }, [&] { return y.scalar(limit); });
}

/// Widens a difference from an exponential to what `expm1` would give.
Term or_by_expm1(const Expansion& call, const Term& difference) {
  if (call.profile() == nullptr) return difference;
  return loosened(call, difference, Rounding(*call.profile(), difference.dtype(), "expm1").relative);
}

Term exp_minus_one(const Expansion& call, const Term& x) {
  const Term power = node("Exp", {x});
  return or_by_expm1(call, power - x.scalar(1));
}

Term leaky(const Term& x, const Term& slope) { return where(x < x.scalar(0), slope * x, x); }

Term thresholded_relu(const Expansion& call, const Term& x) {
  return where(x > attribute(call, "alpha", x), x, x.scalar(0));
}

Term elu(const Expansion& call, const Term& x) {
  return where(x < x.scalar(0), attribute(call, "alpha", x) * exp_minus_one(call, x), x);
}

Term selu(const Expansion& call, const Term& x) {
  const Term alpha = attribute(call, "alpha", x);
  const Term below = or_by_expm1(call, (alpha * node("Exp", {x})) - alpha);
  return attribute(call, "gamma", x) * where(x > x.scalar(0), x, below);
}

Term celu(const Expansion& call, const Term& x) {
  const Term alpha = attribute(call, "alpha", x);
  const Term ratio = x / alpha;
  const Term curve = exp_minus_one(call, ratio);
  // The text's formula, and the function body's.
  return either(call, at_least(x, 0) + at_most(alpha * curve, 0),
                [&] { return alpha * where(ratio < x.scalar(0), curve, ratio); });
}

Term ramp(const Term& x, const Term& alpha, const Term& beta) {
  return at_least(at_most((alpha * x) + beta, 1), 0);
}

Term hard_sigmoid(const Expansion& call, const Term& x) {
  return ramp(x, attribute(call, "alpha", x), attribute(call, "beta", x));
}

Term hard_swish(const Expansion& call, const Term& x) {
  // The function body holds a sixth as float32.
  const Term sixth = either(call, coefficient(x, 1.0F / 6), [&] { return coefficient(x, 1.0 / 6); });
  const Term y = either(call, x * ramp(x, sixth, x.scalar(0.5)),
                        [&] { return x * at_least(at_most(x + x.scalar(3), 6), 0) / x.scalar(6); });
  return or_limit(call, y, x, -infinity, 0);
}

Term mish(const Expansion& call, const Term& x) {
  const Term softplus = either(call, node("Softplus", {x}), [&] {
    // The text's ln(1 + e^x), which the tanh brings back from overflow.
    return node("Log", {x.scalar(1) + node("Exp", {x})});
  });
  return or_limit(call, x * node("Tanh", {softplus}), x, -infinity, 0);
}

Term softsign(const Expansion& call, const Term& x) {
  const Term y = x / (x.scalar(1) + node("Abs", {x}));
  return or_limit(call, or_limit(call, y, x, infinity, 1), x, -infinity, -1);
}

Term swish(const Expansion& call, const Term& x) {
  const Term scaled = call.real("alpha") == 1 ? x : attribute(call, "alpha", x) * x;
  return or_limit(call, x * node("Sigmoid", {scaled}), scaled, -infinity, 0);
}

Term shrink(const Expansion& call, const Term& x) {
  const Term real = is_float(x.dtype()) ? x : cast(x, DType::float64);
  const Term lambda = attribute(call, "lambd", real);
  const Term real_bias = attribute(call, "bias", real);
  const Term bias = cast(real_bias, x.dtype());
  const auto moved = [&](const char* op) {
    const Term y = node(op, {x, bias});
    // The function body truncates the bias to an integer, and the text's formula the result.
    if (is_float(x.dtype()) || call.real("bias") == std::trunc(call.real("bias"))) return y;
    return either(call, y, [&] { return cast(node(op, {real, real_bias}), x.dtype()); });
  };
  return where(real < -lambda, moved("Add"), where(real > lambda, moved("Sub"), x.scalar(0)));
}

Operator shrink() {
  Operator op = activation("Shrink", shrink, {}, {});
  op.draw = [](Draw& draw) {
    draw_unary(draw);
    Choices& choices = draw.choices();
    const double lambda = draw.real("lambd", choices.pick({0.5, 0.5, 0.0, 0.3, 1.0, 1.5, 2.0}));
    const double bias = choices.pick({0.0, 0.0, 0.3, 1.0, 1.5, 2.0, -1.0});
    // An integer result must be whole, and, if it is unsigned, not negative.
    draw.real("bias", is_float(draw.dtype()) ? bias : std::trunc(std::min(std::abs(bias), std::abs(lambda))));
  };
  return op;
}

Operator prelu() {
  return {.name = "PRelu",
          .draw = [](Draw& draw) { draw.operand_shaped(1, draw.narrowed(draw.operand(0))); },
          .domain = keeps_sign,
          .infer =
              [](const Call& call) {
                require(broadcasts_to(call.shape(1), call.shape()), "the slope {} does not broadcast to {}",
                        call.shape(1), call.shape());
                return call.type(0);
              },
          .decomposition = [](const Expansion& x) { return leaky(x[0], x[1]); }};
}

Operator clip() {
  return {
      .name = "Clip",
      .scalar_operands = {"min", "max"},
      .draw =
          [](Draw& draw) {
            draw_unary(draw);
            // Compilers fuse constant bounds, and look for those of ReLU6.
            const bool constant = draw.choices().chance(0.5);
            for (const size_t bound : {1, 2}) {
              if (!draw.includes(bound, 0.75)) continue;
              if (!constant || draw.wished_shape(bound) != nullptr) {
                draw.operand_shaped(bound, {});
                continue;
              }
              const double lowest = is_unsigned(draw.dtype()) ? 1 : -1;
              const double value = bound == 1 ? draw.choices().pick({0.0, 0.0, lowest, 2.0})
                                              : draw.choices().pick({6.0, 6.0, 1.0, 2.0});
              draw.constant(bound, Tensor::filled({draw.dtype(), {}}, value));
            }
          },
      .domain =
          [](const Call& call, size_t operand, const Domain& result) {
            // Bounds drawn alike would cross half of the time, and leave nothing of the input.
            const double middle = is_float(call.dtype()) ? 0.5 : 3;
            if (operand == 0) return result;
            return result & (operand == 1 ? Domain{.high = middle} : Domain{.low = middle});
          },
      .infer =
          [](const Call& call) {
            for (const size_t bound : {1, 2}) {
              require(!call.has(bound) || call.type(bound).size() == 1, "'{}' must be a scalar",
                      call.signature().operands[bound].name);
            }
            return call.type(0);
          },
      .decomposition =
          [](const Expansion& call) {
            Term y = call[0];
            const auto bound = [&](size_t operand, const char* op, double sign) {
              if (call.has(operand)) return node(op, {y, reshape(call[operand], {})});
              if (!is_float(y.dtype())) return y;
              // The text's default is the last finite number, and the function body's no bound at all.
              return either_where(
                  call, y, [&] { return node("Equal", {y, y.scalar(sign * infinity)}); },
                  [&] { return y.scalar(sign * info(y.dtype()).format.max); });
            };
            y = bound(1, "Max", -1);
            return bound(2, "Min", 1);
          },
  };
}

constexpr double gelu_cubic = 0.044715;
constexpr double two_over_pi = 2 / std::numbers::pi;

bool approximates(const Call& call) { return call.text("approximate") == "tanh"; }

/// The true value, widened by the profile's budget for the whole function.
Lazies gelu_reference(const Evaluation& call) {
  static const Profile exact{.keeps_wide = true, .budgets = {{"erf", {.ulp = 1}}, {"tanh", {.ulp = 1}}}};
  const auto times = [](const Lazy& a, const Lazy& b) { return multiply(a, b, exact); };
  const auto number = [](double value) { return scalar(DType::float64, value); };
  const auto plus = [&](double a, const Lazy& b) { return sum({{number(a)}, {b}}, exact); };
  // The function body holds these as float32, which shows only in float64.
  const auto stored = [&](double value) {
    if (call.dtype() != DType::float64) return number(value);
    return either(number(value), number(static_cast<float>(value)));
  };
  const Lazy x = retyped(call[0], DType::float64);
  const auto cubic = [&] { return times(x, plus(1, times(stored(gelu_cubic), times(x, x)))); };
  const Lazy step =
      approximates(call)
          ? apply(simd::Function::tanh,
                  times(apply(simd::Function::sqrt, stored(two_over_pi), exact), cubic()), exact)
          : apply(simd::Function::erf, times(x, number(1 / std::numbers::sqrt2)), exact);
  const Lazy y = times(x, times(number(0.5), plus(1, step)));
  const Rounding rounding(call.profile(), call.dtype(), "gelu");
  return map(call.dtype(), {y, x}, [rounding](Intervals& out, TileOperands in) {
    for (int64_t i = 0; i < out.size(); ++i) {
      const Interval input = in[1]->real(i);
      const double size = std::max(-input.low, input.high);
      const double error =
          size > 0 && size < infinity ? (size * rounding.absolute_per_input) + rounding.absolute : 0;
      Interval value = in[0]->real(i);
      // The formula gives NaN at minus infinity, and the limit is 0.
      if (input.high == -infinity) value = {0, 0, true};
      out.set(i, Interval{value.low - error, value.high + error, value.may_be_nan});
    }
    simd::unary(simd::Unary::narrow, out, out, &rounding);
  });
}

Operator gelu() {
  return {
      .name = "Gelu",
      .draw =
          [](Draw& draw) {
            draw_unary(draw);
            draw.text("approximate", draw.choices().pick({"none", "tanh"}));
          },
      .domain = keeps_sign,
      .infer =
          [](const Call& call) {
            require(approximates(call) || call.text("approximate") == "none",
                    "approximate '{}' is neither none nor tanh", call.text("approximate"));
            return call.type(0);
          },
      .reference = gelu_reference,
      .decomposition =
          [](const Expansion& call) {
            const Term& x = call[0];
            const Term step = approximates(call) ? node("Tanh", {x.scalar(std::sqrt(two_over_pi)) *
                                                                 (x + (x.scalar(gelu_cubic) * x * x * x))})
                                                 : node("Erf", {x / x.scalar(std::numbers::sqrt2)});
            return x.scalar(0.5) * x * (x.scalar(1) + step);
          },
  };
}

/// Only training with a ratio other than zero drops anything.
bool drops(const Call& call) {
  return call.flag("training_mode") && (!call.has(1) || call.real("ratio") != 0);
}

Operator dropout() {
  return {
      .name = "Dropout",
      .scalar_operands = {"ratio", "training_mode"},
      .draw =
          [](Draw& draw) {
            draw_unary(draw);
            const bool trains = draw.includes(2) && draw.flag("training_mode");
            if (trains || draw.includes(1))
              draw.real("ratio", trains ? 0 : draw.choices().pick({0.0, 0.25, 0.5}));
            if (draw.sets("seed", 0.3)) draw.integer("seed", draw.choices().between(0, 99));
            draw.results(draw.choices().between(1, 2));
          },
      .domain =
          [](const Call&, size_t operand, const Domain& y) {
            return operand == 0 ? y : operand == 2 ? Domain{} : Domain{0, 0.75, false, /*binding=*/true};
          },
      .infer =
          [](const Call& call) {
            for (const size_t operand : {1, 2}) {
              require(!call.has(operand) || call.type(operand).size() == 1, "'{}' must be a scalar",
                      call.signature().operands[operand].name);
            }
            drops(call);
            return Types{call.type(0), TensorType{DType::boolean, call.shape()}};
          },
      .decomposition =
          [](const Expansion& x) {
            if (drops(x)) fail<NoReference>("Dropout is random in training");
            if (x.result_count() == 1) return Terms{x[0]};
            return Terms{x[0], expand(x.constant(Tensor::filled({DType::boolean, {}}, 1)), x.shape())};
          },
  };
}

}  // namespace

std::vector<Operator> activations() {
  const Reals scales = {0.1, 0.5, 1, 1.7, 2};
  const Reals slopes = {0, 0.01, 0.2, 0.5, 1, 1.7, -0.3};
  return {
      activation(
          "Relu", [](const Expansion&, const Term& x) { return at_least(x, 0); }, {}, keeps_values),
      activation("LeakyRelu",
                 [](const Expansion& call, const Term& x) { return leaky(x, attribute(call, "alpha", x)); },
                 {{"alpha", slopes}}),
      prelu(),
      activation("ThresholdedRelu", thresholded_relu, {{"alpha", {-1, 0, 0.3, 0.5, 2}}}, keeps_values),
      clip(),
      activation("Elu", elu, {{"alpha", slopes}}),
      activation("Selu", selu, {{"alpha", slopes}, {"gamma", scales}}),
      activation("Celu", celu, {{"alpha", scales}}),
      gelu(),
      activation("HardSigmoid", hard_sigmoid, {{"alpha", slopes}, {"beta", {0, 0.3, 0.5, 0.6, 1}}}),
      activation("HardSwish", hard_swish),
      activation("Mish", mish),
      activation("Softsign", softsign),
      activation("Swish", swish, {{"alpha", slopes}}),
      shrink(),
      dropout(),
  };
}

}  // namespace opsmith::families
