#include <algorithm>

#include "numerics/conversion.h"
#include "numerics/elementwise.h"
#include "numerics/integers.h"
#include "numerics/leaf.h"
#include "numerics/sums.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

Lazies sum_of_operands(const Evaluation& x) {
  std::vector<Summand> terms;
  for (const Lazy& operand : x.operands()) terms.push_back({operand});
  return sum(terms, x.profile());
}

auto folded(Lazy (*combine)(const Lazy&, const Lazy&)) {
  return [combine](const Evaluation& x) { return *std::ranges::fold_left_first(x.operands(), combine); };
}

/// The value of an operand that is one known float.
std::optional<double> lone_float(const Call& call, size_t operand) {
  const std::optional<Tensor>& contents = call.known_contents(operand);
  return contents && contents->size() == 1 && is_float(contents->dtype()) ? std::optional(contents->real(0))
                                                                          : std::nullopt;
}

Domain difference_domain(const Call& call, size_t operand, const Domain& result) {
  if (const auto other = lone_float(call, 1 - operand);
      other && result.binding && std::isfinite(result.high - result.low)) {
    return operand == 0 ? Domain{result.low + *other, result.high + *other, false, true}
                        : Domain{*other - result.high, *other - result.low, false, true};
  }
  const Domain domain = keeps_sign(call, operand, result);
  // As in 1 - beta: a small enough subtrahend leaves the difference positive.
  return operand == 1 && domain.nonzero ? Domain{.low = 0, .high = 0.125, .binding = result.binding} : domain;
}

Domain product_domain(const Call& call, size_t operand, const Domain& result) {
  // What is multiplied by nearly the largest float is a mask. Anything else would overflow.
  const std::optional<double> factor = lone_float(call, 1 - operand);
  if (call.node().op == "Mul" && factor && std::abs(*factor) > info(call.dtype()).format.max / 16)
    return {.low = 0, .high = 1, .binding = true};
  if (result.low < 0) return {.nonzero = result.nonzero, .binding = result.nonzero && result.binding};
  return call.same(0, 1) ? Domain{.nonzero = result.nonzero} : keeps_sign(call, operand, result);
}

Domain remainder_domain(const Call& call, size_t operand, const Domain& /*result*/) {
  return {.nonzero = operand == 1, .binding = operand == 1 && is_integer(call.dtype())};
}

Domain quotient_domain(const Call& call, size_t operand, const Domain& result) {
  if (operand == 0 && info(call.dtype()).kind == Kind::signed_integer) {
    // The lowest integer over -1 overflows, and processors trap on it.
    const double above_lowest = std::nextafter(static_cast<double>(lowest_integer(call.dtype())), 0);
    return Domain{.low = above_lowest, .binding = true} & product_domain(call, operand, result);
  }
  if (operand == 0) return product_domain(call, operand, result);
  return (result.low < 0 ? Domain{} : positive) & remainder_domain(call, operand, result);
}

/// With the sign of the divisor, or, if `truncates`, of the dividend.
IntegerRange remainder(const IntegerRange& a, const IntegerRange& b, bool truncates,
                       const IntegerRange& anything) {
  if (b.contains(0)) return anything;
  if (a.is_point() && b.is_point()) {
    const Int128 rest = a.low % b.low;
    return IntegerRange::point(!truncates && rest != 0 && (rest < 0) != (b.low < 0) ? rest + b.low : rest);
  }
  const Int128 largest = std::max(-b.low, b.high) - 1;
  const IntegerRange& leader = truncates ? a : b;
  return {leader.low < 0 ? -largest : 0, leader.high > 0 ? largest : 0};
}

/// C's fmod, which is exact.
Interval remainder(const Interval& a, const Interval& b) {
  if (a.must_be_nan() || b.must_be_nan()) return Interval::point(not_a_number);
  const bool may_be_nan =
      a.may_be_nan || b.may_be_nan || b.contains(0) || std::isinf(a.low) || std::isinf(a.high);
  if (b.low == b.high) {
    const double first = std::fmod(a.low, b.low);
    const Interval ends{first, a.low == a.high ? first : std::fmod(a.high, b.low), may_be_nan};
    const bool on_one_tooth = a.high - a.low < std::abs(b.low) / 2 && ends.low <= ends.high;
    if (a.low == a.high || on_one_tooth) return ends;
  }
  const double largest = std::max(std::abs(b.low), std::abs(b.high));
  return {std::max(-largest, std::min(a.low, 0.0)), std::min(largest, std::max(a.high, 0.0)), may_be_nan};
}

Operator mod() {
  return {
      .name = "Mod",
      .draw =
          [](Draw& draw) {
            draw_binary(draw);
            draw.flag("fmod", is_float(draw.dtype()) ? 1 : 0.5);
          },
      .domain = remainder_domain,
      .infer =
          [](const Call& call) {
            require(call.flag("fmod") || !is_float(call.dtype()), "floats need fmod=1");
            return broadcast_type(call);
          },
      .reference =
          [](const Evaluation& x) {
            if (is_float(x.dtype())) {
              return map_each(x.dtype(), x.operands(), [](TileOperands in, int64_t i) {
                return remainder(in[0]->real(i), in[1]->real(i));
              });
            }
            return map_each(x.dtype(), x.operands(),
                            [truncates = x.flag("fmod"), anything = IntegerRange::anything(x.dtype())](
                                TileOperands in, int64_t i) {
                              return remainder(in[0]->integer(i), in[1]->integer(i), truncates, anything);
                            });
          },
  };
}

/// The specification says nothing of a negative exponent, whose true result is no integer.
IntegerRange integer_power(const IntegerRange& base, const IntegerRange& exponent,
                           const IntegerArithmetic& type) {
  if (!base.is_point() || !exponent.is_point() || exponent.low < 0) return type.anything();
  IntegerRange result = IntegerRange::point(1);
  // Any base but -1, 0 and 1 has overflowed by 64, and those repeat in twos.
  const auto steps = static_cast<int>(exponent.low > 64 ? 64 + (exponent.low % 2) : exponent.low);
  for (int step = 0; step < steps && result.is_point(); ++step) result = type.multiply(result, base);
  return result;
}

Operator pow() {
  return {
      .name = "Pow",
      .draw = draw_binary,
      .domain =
          [](const Call& call, size_t operand, const Domain& result) {
            if (operand == 1) return Domain{.low = is_integer(call.dtype()) ? 0.0 : -3.0, .high = 4};
            const std::optional<Tensor>& exponent = call.known_contents(1);
            const auto is_whole = [](double value) { return value == std::trunc(value); };
            const bool whole =
                is_integer(call.dtype(1)) || (exponent && std::ranges::all_of(exponent->reals(), is_whole));
            return whole && result.low < 0 ? nonzero : positive;
          },
      .infer = broadcast_type,
      .reference =
          [](const Evaluation& x) {
            if (is_integer(x.dtype(0)) && is_integer(x.dtype(1))) {
              return map_each(x.dtype(), x.operands(),
                              [type = IntegerArithmetic(x.dtype())](TileOperands in, int64_t i) {
                                return integer_power(in[0]->integer(i), in[1]->integer(i), type);
                              });
            }
            const DType working = x.dtype(is_float(x.dtype()) ? 0 : 1);
            const Lazy raised =
                power(convert(x[0], working, x.profile()), convert(x[1], working, x.profile()), x.profile());
            return convert(raised, x.dtype(), x.profile());
          },
  };
}

Operator rounding(const char* name, simd::Unary operation) {
  return {.name = name,
          .draw = draw_unary,
          .infer = same_type,
          .reference = [operation](const Evaluation& x) -> Lazies {
            Lazy whole = apply(operation, x[0], x.dtype());
            if (!x.profile().keeps_wide || !is_float(x.dtype())) return whole;
            // An operand that stayed wide may give a whole number that its own type must still round.
            const Rounding rule(x.profile(), x.dtype());
            const Lazy rounded = map(x.dtype(), {whole}, [rule](Intervals& out, TileOperands in) {
              simd::unary(simd::Unary::narrow, out, *in[0], &rule);
            });
            return select(less(absolute(whole), scalar(x.dtype(), rule.whole_range)), whole, rounded);
          }};
}

}  // namespace

std::vector<Operator> arithmetic() {
  return {
      {.name = "Add",
       .aliases = {"TensorAdd"},
       .draw = draw_binary,
       .domain = keeps_sign,
       .infer = broadcast_type,
       .reference = sum_of_operands},
      {.name = "Sum",
       .aliases = {"AddN"},
       .draw = draw_variadic,
       .domain = keeps_sign,
       .infer = broadcast_type,
       .reference = sum_of_operands,
       .terms = [](const Call& call) { return call.operand_count(); }},
      {.name = "Sub",
       .draw = draw_binary,
       .domain = difference_domain,
       .infer = broadcast_type,
       .reference = [](const Evaluation& x) { return sum({{x[0]}, {x[1], true}}, x.profile()); }},
      {.name = "Mul",
       .draw = draw_binary,
       .domain = product_domain,
       .infer = broadcast_type,
       .reference = [](const Evaluation& x) { return multiply(x[0], x[1], x.profile()); }},
      {.name = "Div",
       .aliases = {"RealDiv"},
       .draw = draw_binary,
       .domain = quotient_domain,
       .infer = broadcast_type,
       .reference = [](const Evaluation& x) { return divide(x[0], x[1], x.profile()); }},
      {.name = "Reciprocal",
       .draw = draw_unary,
       .domain = [](const Call&, size_t,
                    const Domain& result) { return result.low < 0 ? nonzero : positive; },
       .infer = same_type,
       .decomposition = [](const Expansion& x) { return x[0].scalar(1) / x[0]; }},
      {.name = "Mean",
       .draw = draw_variadic,
       .domain = keeps_sign,
       .infer = broadcast_type,
       .decomposition =
           [](const Expansion& x) {
             return node("Sum", x.operands()) / x[0].scalar(static_cast<double>(x.operand_count()));
           }},
      {.name = "Neg",
       .draw = draw_unary,
       .domain = [](const Call&, size_t,
                    const Domain& y) { return Domain{-y.high, -y.low, y.nonzero, y.binding}; },
       .infer = same_type,
       .reference = [](const Evaluation& x) { return negate(x[0]); }},
      {.name = "Abs",
       .draw = draw_unary,
       .domain = [](const Call&, size_t,
                    const Domain& y) { return Domain{-y.high, y.high, y.nonzero, y.binding}; },
       .infer = same_type,
       .reference = [](const Evaluation& x) { return absolute(x[0]); }},
      {.name = "Sign",
       .draw = draw_unary,
       .domain = keeps_sign,
       .infer = same_type,
       .reference = [](const Evaluation& x) { return sign(x[0]); }},
      {.name = "Max",
       .aliases = {"Maximum"},
       .draw = draw_variadic,
       .domain = keeps_values,
       .infer = broadcast_type,
       .reference = folded(maximum)},
      {.name = "Min",
       .aliases = {"Minimum"},
       .draw = draw_variadic,
       .domain = keeps_values,
       .infer = broadcast_type,
       .reference = folded(minimum)},
      rounding("Floor", simd::Unary::floor),
      rounding("Ceil", simd::Unary::ceil),
      rounding("Round", simd::Unary::round_even),
      mod(),
      pow(),
  };
}

}  // namespace opsmith::families
