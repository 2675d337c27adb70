#pragma once

#include <cstdint>

#include "graph/dtype.h"

namespace opsmith {

/// The distance between a format's numbers around a finite value.
double ulp_at(double value, const FloatFormat& format);

/// The nearest number of a format, ties to even, as if its exponent had no upper limit.
double round_to_precision(double value, const FloatFormat& format);

/// The codes of float types of up to 16 bits. Overflow gives infinity, else NaN, else the largest number.
double decode_minifloat(uint32_t code, const DTypeInfo& type);
uint32_t encode_minifloat(double value, const DTypeInfo& type);

}  // namespace opsmith
