// Operators on the bits of elements. Most know nothing of a result whose operands are uncertain.
#include <algorithm>

#include "numerics/elementwise.h"
#include "numerics/integers.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

/// Int128 extends the sign, so what fits the type still fits after a logical operation.
Operator bitwise(const char* name, Int128 (*combine)(Int128, Int128)) {
  return {.name = name,
          .draw = draw_binary,
          .infer = broadcast_type,
          .reference = [combine](const Evaluation& x) {
            return map_each(
                x.dtype(), {x[0], x[1]},
                [combine, anything = IntegerRange::anything(x.dtype())](TileOperands in, int64_t i) {
                  const IntegerRange a = in[0]->integer(i);
                  const IntegerRange b = in[1]->integer(i);
                  return a.is_point() && b.is_point() ? IntegerRange::point(combine(a.low, b.low)) : anything;
                });
          }};
}

// Flipping every bit mirrors a type's range.
Lazies flipped(const Evaluation& x) {
  const Int128 pivot = lowest_integer(x.dtype()) + highest_integer(x.dtype());
  return map_each(x.dtype(), {x[0]}, [pivot](TileOperands in, int64_t i) {
    return IntegerRange{pivot - in[0]->integer(i).high, pivot - in[0]->integer(i).low};
  });
}

Lazies shifted(const Evaluation& x) {
  return map_each(x.dtype(), {x[0], x[1]},
                  [type = IntegerArithmetic(x.dtype()), bits = info(x.dtype()).bits,
                   is_left = x.text("direction") == "LEFT"](TileOperands in, int64_t i) {
                    const auto [low, high] = in[0]->integer(i);
                    const IntegerRange amount = in[1]->integer(i);
                    // The specification is silent on shifting every bit out, and processors differ.
                    if (!amount.is_point() || amount.low < 0 || amount.low >= bits) return type.anything();
                    const auto by = static_cast<int>(amount.low);
                    return is_left ? type.wrap({low << by, high << by}) : IntegerRange{low >> by, high >> by};
                  });
}

Operator bit_shift() {
  return {
      .name = "BitShift",
      .draw =
          [](Draw& draw) {
            draw_binary(draw);
            draw.text("direction", draw.choices().pick({"LEFT", "RIGHT"}));
          },
      .domain =
          [](const Call& call, size_t operand, const Domain&) {
            return operand == 0 ? Domain{}
                                : Domain{.low = 0, .high = info(call.dtype()).bits - 1.0, .binding = true};
          },
      .infer =
          [](const Call& call) {
            require(call.text("direction") == "LEFT" || call.text("direction") == "RIGHT",
                    "direction '{}' is not LEFT or RIGHT", call.text("direction"));
            return broadcast_type(call);
          },
      .reference = shifted,
  };
}

/// Reads the bits of one element as another type's.
class Reinterpreter {
 public:
  Reinterpreter(DType from, DType to) : from_({from, {}}), to_(from_.viewed_as({to, {}})) {}

  void operator()(Intervals& out, TileOperands in) const {
    for (int64_t i = 0; i < out.size(); ++i) {
      if (!set(out, *in[0], i)) out.set_anything(i, to_.dtype());
    }
  }

 private:
  /// False if nothing is known.
  bool set(Intervals& out, const Intervals& in, int64_t i) const {
    if (!is_float(from_.dtype())) {
      const IntegerRange value = in.integer(i);
      if (!value.is_point() || (to_.dtype() == DType::boolean && (value.low < 0 || value.low > 1)))
        return false;
      from_.set_integer(0, value.low);
      write(out, i, false);
      return true;
    }
    // Neither a NaN's payload nor a zero's sign is followed. Codes of one sign are ordered as integers.
    const Interval value = in.real(i);
    const bool is_zero = value.low == 0 && value.high == 0;
    const bool is_ordered = out.holds_integers() && (value.low > 0 || value.high < 0);
    if (value.may_be_nan || to_.dtype() == DType::boolean || (!value.is_point() && !is_ordered)) return false;
    from_.set_real(0, is_zero ? -0.0 : value.low);
    write(out, i, false);
    from_.set_real(0, is_zero ? 0.0 : value.high);
    write(out, i, true);
    return true;
  }

  void write(Intervals& out, int64_t i, bool joins) const {
    if (out.holds_integers()) {
      const IntegerRange value = IntegerRange::point(to_.integer(0));
      return out.set(i, joins ? hull(out.integer(i), value) : value);
    }
    const Interval value = Interval::point(to_.real(0));
    out.set(i, joins ? hull(out.real(i), value) : value);
  }

  Tensor from_;
  Tensor to_;
};

Operator bit_cast() {
  return {
      .name = "BitCast",
      .draw =
          [](Draw& draw) {
            draw_unary(draw);
            const DType from = draw.dtype();
            DTypes options = draw.signature().results[0].dtypes;
            // Most bytes are no bool.
            std::erase_if(options, [&](DType to) {
              return info(to).bits != info(from).bits || to == DType::complex64 ||
                     (to == DType::boolean && from != to);
            });
            require(!options.empty(), "no other type is as wide as {}", from);
            draw.parameter("to", as_attribute(draw.choices().pick(options)));
          },
      .infer =
          [](const Call& call) {
            const DType to = call.dtype("to");
            require(info(to).bits == info(call.dtype()).bits, "{} and {} differ in width", call.dtype(), to);
            if (to == DType::complex64) fail<NoReference>("no reference for BitCast to complex numbers");
            return TensorType{to, call.shape()};
          },
      .reference =
          [](const Evaluation& x) {
            const DType to = x.result().dtype;
            return to == x.dtype() ? x[0] : map(to, {x[0]}, Reinterpreter(x.dtype(), to));
          },
  };
}

}  // namespace

std::vector<Operator> bits() {
  return {
      bitwise("BitwiseAnd", [](Int128 a, Int128 b) { return a & b; }),
      bitwise("BitwiseOr", [](Int128 a, Int128 b) { return a | b; }),
      bitwise("BitwiseXor", [](Int128 a, Int128 b) { return a ^ b; }),
      {.name = "BitwiseNot", .draw = draw_unary, .infer = same_type, .reference = flipped},
      bit_shift(),
      bit_cast(),
  };
}

}  // namespace opsmith::families
