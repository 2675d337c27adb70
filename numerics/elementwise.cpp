#include "numerics/elementwise.h"

#include <algorithm>
#include <array>
#include <utility>

#include "numerics/integers.h"
#include "numerics/movement.h"

namespace opsmith {
namespace {

using simd::Binary;
using simd::Unary;

class Elementwise : public Source {
 public:
  Elementwise(TensorType type, std::vector<Lazy> operands, TileKernel kernel)
      : Source(std::move(type), std::move(operands)), kernel_(std::move(kernel)) {}

 private:
  Tile compute(Request request) override {
    for (const Lazy& operand : operands()) held_.push_back(operand->read(request));
    tiles_.clear();
    for (const Tile& tile : held_) tiles_.push_back(tile.get());
    const auto out = new_tile(dtype(), tiles_[0]->size());
    kernel_(*out, tiles_);
    held_.clear();
    return out;
  }
  // A factor can move past a cast or a choice, and, if it is positive, past a maximum.
  Use passed_on(Use use) const override { return use; }

  TileKernel kernel_;
  std::vector<Tile> held_;
  std::vector<const Intervals*> tiles_;
};

/// A chain of additions goes on through it.
class Negation final : public Elementwise {
 public:
  explicit Negation(const Lazy& x)
      : Elementwise(x->type(), {x},
                    [](Intervals& out, TileOperands in) { simd::unary(Unary::negate, out, *in[0]); }) {
    x->note({.computed_with = true});
  }

  std::vector<Summand> summands() override {
    if (is_stored()) return Source::summands();
    std::vector<Summand> terms = operands()[0]->summands();
    for (Summand& term : terms) term.negated = !term.negated;
    return terms;
  }
};

Lazy apply(Binary operation, const Lazy& a, const Lazy& b, DType result) {
  return map(result, {a, b},
             [operation](Intervals& out, TileOperands in) { simd::binary(operation, out, *in[0], *in[1]); });
}

Lazy scale(Binary operation, const Lazy& a, const Lazy& b, const Rounding& rounding) {
  a->note({.scaled = true});
  b->note({.scaled = operation == Binary::multiply});
  return map(a->dtype(), {a, b}, [operation, rounding](Intervals& out, TileOperands in) {
    simd::binary(operation, out, *in[0], *in[1], &rounding);
  });
}

Lazy on_integers(const Lazy& x, auto operation) {
  return map_each(x->dtype(), {x},
                  [operation, type = IntegerArithmetic(x->dtype())](TileOperands in, int64_t i) {
                    return std::invoke(operation, type, in[0]->integer(i));
                  });
}

Lazy on_integers(const Lazy& a, const Lazy& b, DType result, auto operation) {
  return map_each(result, {a, b},
                  [operation, type = IntegerArithmetic(a->dtype())](TileOperands in, int64_t i) {
                    return std::invoke(operation, type, in[0]->integer(i), in[1]->integer(i));
                  });
}

using Type = const IntegerArithmetic&;
using Range = const IntegerRange&;

IntegerRange truth(bool surely, bool possibly) { return {surely ? 1 : 0, possibly ? 1 : 0}; }

constexpr std::array function_names = {"sqrt", "exp",   "expm1", "log",   "log1p",   "erf",     "sin",
                                       "cos",  "tan",   "asin",  "acos",  "atan",    "sinh",    "cosh",
                                       "tanh", "asinh", "acosh", "atanh", "sigmoid", "softplus"};

}  // namespace

Lazy map(DType dtype, std::vector<Lazy> operands, TileKernel kernel) {
  Shape shape;
  for (const Lazy& operand : operands) shape = broadcast_shapes(shape, operand->shape());
  for (Lazy& operand : operands) {
    operand->note({.computed_with = true});
    operand = broadcast(operand, shape);
  }
  return std::make_shared<Elementwise>(TensorType{dtype, std::move(shape)}, std::move(operands),
                                       std::move(kernel));
}

Lazy apply(Unary operation, const Lazy& x, DType result) {
  return map(result, {x},
             [operation](Intervals& out, TileOperands in) { simd::unary(operation, out, *in[0]); });
}

Lazy negate(const Lazy& x) {
  if (!is_integer(x->dtype())) return std::make_shared<Negation>(x);
  return on_integers(x, [](Type type, Range a) { return type.fit({-a.high, -a.low}); });
}

Lazy absolute(const Lazy& x) {
  return is_integer(x->dtype()) ? on_integers(x, &IntegerArithmetic::absolute)
                                : apply(Unary::absolute, x, x->dtype());
}

Lazy sign(const Lazy& x) {
  if (!is_integer(x->dtype())) return apply(Unary::sign, x, x->dtype());
  return on_integers(x, [](Type, Range a) {
    return IntegerRange{std::clamp<Int128>(a.low, -1, 1), std::clamp<Int128>(a.high, -1, 1)};
  });
}

Lazy multiply(const Lazy& a, const Lazy& b, const Profile& profile) {
  if (is_integer(a->dtype())) return on_integers(a, b, a->dtype(), &IntegerArithmetic::multiply);
  const Rounding rounding(profile, a->dtype(), "multiply");
  if (a != b) return scale(Binary::multiply, a, b, rounding);
  return map(a->dtype(), {a}, [rounding](Intervals& out, TileOperands in) {
    simd::unary(Unary::square, out, *in[0], &rounding);
  });
}

Lazy divide(const Lazy& a, const Lazy& b, const Profile& profile) {
  if (is_integer(a->dtype())) return on_integers(a, b, a->dtype(), &IntegerArithmetic::divide);
  return scale(Binary::divide, a, b, Rounding(profile, a->dtype(), "divide"));
}

Lazy minimum(const Lazy& a, const Lazy& b) {
  if (!is_integer(a->dtype())) return apply(Binary::minimum, a, b, a->dtype());
  return on_integers(a, b, a->dtype(), [](Type, Range x, Range y) {
    return IntegerRange{std::min(x.low, y.low), std::min(x.high, y.high)};
  });
}

Lazy maximum(const Lazy& a, const Lazy& b) {
  if (!is_integer(a->dtype())) return apply(Binary::maximum, a, b, a->dtype());
  return on_integers(a, b, a->dtype(), [](Type, Range x, Range y) {
    return IntegerRange{std::max(x.low, y.low), std::max(x.high, y.high)};
  });
}

Lazy less(const Lazy& a, const Lazy& b) {
  if (!is_integer(a->dtype())) return apply(Binary::less, a, b, DType::boolean);
  return on_integers(a, b, DType::boolean,
                     [](Type, Range x, Range y) { return truth(x.high < y.low, x.low < y.high); });
}

Lazy less_or_equal(const Lazy& a, const Lazy& b) {
  if (!is_integer(a->dtype())) return apply(Binary::less_or_equal, a, b, DType::boolean);
  return on_integers(a, b, DType::boolean,
                     [](Type, Range x, Range y) { return truth(x.high <= y.low, x.low <= y.high); });
}

Lazy equal(const Lazy& a, const Lazy& b) {
  if (!is_integer(a->dtype())) return apply(Binary::equal, a, b, DType::boolean);
  return on_integers(a, b, DType::boolean, [](Type, Range x, Range y) {
    const bool overlap = x.low <= y.high && y.low <= x.high;
    return truth(overlap && x.is_point() && y.is_point(), overlap);
  });
}

Lazy select(const Lazy& condition, const Lazy& then, const Lazy& otherwise) {
  if (!is_integer(then->dtype())) {
    return map(then->dtype(), {condition, then, otherwise},
               [](Intervals& out, TileOperands in) { simd::select(out, *in[0], *in[1], *in[2]); });
  }
  return map_each(then->dtype(), {condition, then, otherwise}, [](TileOperands in, int64_t i) {
    const Interval choice = in[0]->real(i);
    return hull(in[choice.low == 0 ? 2 : 1]->integer(i), in[choice.high == 0 ? 2 : 1]->integer(i));
  });
}

Lazy either(const Lazy& a, const Lazy& b) {
  return select(
      whole({DType::boolean, {}}, {}, [](Intervals& out, TileOperands) { out.set(0, Interval{0, 1}); }), a,
      b);
}

Lazy apply(simd::Function function, const Lazy& x, const Profile& profile) {
  const Rounding rounding(profile, x->dtype(), function_names.at(std::to_underlying(function)));
  return map(x->dtype(), {x}, [function, rounding](Intervals& out, TileOperands in) {
    simd::elementary(function, out, *in[0], rounding);
  });
}

Lazy power(const Lazy& base, const Lazy& exponent, const Profile& profile) {
  const Rounding rounding(profile, base->dtype(), "pow");
  return map(base->dtype(), {base, exponent},
             [rounding](Intervals& out, TileOperands in) { simd::power(out, *in[0], *in[1], rounding); });
}

}  // namespace opsmith
