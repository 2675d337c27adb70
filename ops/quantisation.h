#pragma once

#include "ops/operator.h"

// What the quantising operators share.

namespace opsmith {

/// Every value of an integer type of up to 16 bits; no limit for any other type.
Domain whole_range(DType dtype);

/// From `low`, a power of two, to less than twice that. In a 16-bit type only `low` itself divides exactly
/// enough to pin an integer down.
double draw_scale(Draw& draw, size_t position, double low);

/// Whether a scale or a zero point is one number for the whole tensor.
inline bool is_per_tensor(const Shape& shape) { return shape.empty() || shape == Shape{1}; }
/// If the zero point is there, it must have its scale's shape.
void require_paired(const Call& call, size_t scale, size_t zero_point);

/// x - zero_point, in a float type. The zero point may be left out.
Term centred(const Term& x, const Term& zero_point, DType dtype);
/// saturate(round(steps) + zero_point), in the type `to`. `steps` is a float, and the zero point may be left
/// out.
Term quantised(const Term& steps, const Term& zero_point, DType to, bool saturate = true);

}  // namespace opsmith
