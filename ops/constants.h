#pragma once

#include "ops/operator.h"

// Constant tensors that draws and decompositions make.

namespace opsmith {

/// Settles an operand as a constant, each element from `value`. A shape that the user gave wins.
void draw_constant(Draw& draw, size_t position, const Shape& shape, const std::function<double()>& value);

/// 0, 1, ... as int64, in that shape.
Term counting(const Expansion& x, const Shape& shape);

}  // namespace opsmith
