#pragma once

#include <utility>

#include "ops/operator.h"

// What MatMul shares with its quantised forms. `right` is the position of that operand; the left one comes
// first.

namespace opsmith {

/// As NumPy's matmul takes them: a vector is a row on the left and a column on the right.
std::pair<Shape, Shape> as_matrices(Shape a, Shape b);

/// How many columns to multiply `a` by, so that neither the other operand nor the result is too large.
int64_t draw_columns(Draw& draw, const Shape& a, int64_t inner);
/// Settles both operands, and gives their shapes.
std::pair<Shape, Shape> draw_matmul(Draw& draw, size_t right = 1);

/// Checks the operands, and gives the result's shape.
Shape matmul_shape(const Call& call, size_t right = 1);

}  // namespace opsmith
