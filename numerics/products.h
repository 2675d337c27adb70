#pragma once

#include "numerics/lazy.h"
#include "numerics/profile.h"

namespace opsmith {

/// Whether a NaN in one operand reaches the result even where the other holds zero. A convolution may skip
/// its padding.
enum class Zeros : uint8_t { multiplied, may_be_skipped };

/// [..., M, K] times [..., K, N], with the leading axes broadcast, summed in any order. It reads its operands
/// a panel at a time, so `a` may be a view far larger than memory would hold.
Lazy matrix_product(const Lazy& a, const Lazy& b, const Profile& profile, Zeros zeros = Zeros::multiplied);

}  // namespace opsmith
