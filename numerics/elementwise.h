#pragma once

#include <functional>
#include <span>
#include <vector>

#include "numerics/lazy.h"
#include "numerics/profile.h"
#include "numerics/simd/kernels.h"

// Elementwise arithmetic on lazy tensors. Operands broadcast, and, unless a function says otherwise, may be
// floats, integers or bools, all of one type.

namespace opsmith {

using TileOperands = std::span<const Intervals* const>;
using TileKernel = std::function<void(Intervals& out, TileOperands in)>;

/// The general form: `kernel` gets a tile of each operand and sets every element of `out`.
Lazy map(DType dtype, std::vector<Lazy> operands, TileKernel kernel);

/// The same, an element at a time: `element(in, i)` gives an Interval, or an IntegerRange that fits `dtype`.
template <class Element>
Lazy map_each(DType dtype, std::vector<Lazy> operands, const Element& element) {
  return map(dtype, std::move(operands), [element](Intervals& out, TileOperands in) {
    for (int64_t i = 0; i < out.size(); ++i) out.set(i, element(in, i));
  });
}

Lazy negate(const Lazy& x);
Lazy absolute(const Lazy& x);
Lazy sign(const Lazy& x);
Lazy multiply(const Lazy& a, const Lazy& b, const Profile& profile);
/// Integers truncate.
Lazy divide(const Lazy& a, const Lazy& b, const Profile& profile);
Lazy minimum(const Lazy& a, const Lazy& b);
Lazy maximum(const Lazy& a, const Lazy& b);

Lazy less(const Lazy& a, const Lazy& b);
Lazy less_or_equal(const Lazy& a, const Lazy& b);
Lazy equal(const Lazy& a, const Lazy& b);
Lazy select(const Lazy& condition, const Lazy& then, const Lazy& otherwise);
/// Whatever either may be: for a choice that the specification or a profile leaves open.
Lazy either(const Lazy& a, const Lazy& b);

/// An exact operation on floats or bools that needs no rounding, such as `floor` or `is_nan`.
Lazy apply(simd::Unary operation, const Lazy& x, DType result);

// For floats, within the profile's budget for the function.
Lazy apply(simd::Function function, const Lazy& x, const Profile& profile);
Lazy power(const Lazy& base, const Lazy& exponent, const Profile& profile);

}  // namespace opsmith
