#pragma once

#include <vector>

#include "numerics/lazy.h"

// Data movement: these compute nothing and copy nothing, but redirect reads to their operands.

namespace opsmith {

/// Element c is x's at `offset` plus c times `strides`. Strides may be zero, negative, or make windows
/// overlap.
Lazy view(const Lazy& x, Shape shape, const Ints& strides, int64_t offset = 0);
Lazy reshaped(const Lazy& x, Shape shape);
Lazy broadcast(const Lazy& x, const Shape& shape);
Lazy transposed(const Lazy& x, const Ints& permutation);
/// The same values in another float type, which must hold them all.
Lazy retyped(const Lazy& x, DType dtype);

/// Positions along an axis of one of several operands.
struct Piece {
  static constexpr size_t unknown = SIZE_MAX;  ///< As an operand: these elements may be anything.
  size_t operand = 0;
  Run run;
};

/// The pieces one after another along `axis`. The operands differ only in their extents along it.
Lazy spliced(std::vector<Lazy> operands, int64_t axis, std::vector<Piece> pieces);
Lazy concatenated(std::vector<Lazy> operands, int64_t axis);
/// With `before` and `after` copies of the scalar `fill` around `axis`. A negative amount removes elements.
Lazy padded(const Lazy& x, int64_t axis, int64_t before, int64_t after, const Lazy& fill);
/// x's slices along `axis` at the flattened `indices`, which may count from the back. An index that is
/// uncertain or out of range gives anything.
Lazy taken(const Lazy& x, int64_t axis, const Lazy& indices);

}  // namespace opsmith
