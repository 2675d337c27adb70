#pragma once

#include "numerics/lazy.h"
#include "numerics/profile.h"

// Operations that walk along lines of a tensor, in time linear in its size.

namespace opsmith {

/// In any order. Keeps each reduced axis as 1.
Lazy reduce_product(const Lazy& x, const Ints& axes, const Profile& profile);

// Each element combined with those before it along the axis, in any order.
Lazy running_sum(const Lazy& x, int64_t axis, const Profile& profile);
Lazy running_product(const Lazy& x, int64_t axis, const Profile& profile);

/// Where along the axis the first maximum may stand, as int64; beside a NaN, anywhere. Keeps the axis as 1.
Lazy first_maximum(const Lazy& x, int64_t axis);

}  // namespace opsmith
