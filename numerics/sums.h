#pragma once

#include <vector>

#include "numerics/lazy.h"
#include "numerics/profile.h"

// Sums and extremes, bounded for any order in which their terms may be taken.

namespace opsmith {

/// Elementwise, with broadcasting. If the profile reassociates, terms that are sums themselves join this one.
Lazy sum(const std::vector<Summand>& terms, const Profile& profile);

// These stream their operand and keep each reduced axis as 1.
Lazy reduce_sum(const Lazy& x, const Ints& axes, const Profile& profile);
/// Of no elements, the lowest value of the type. Beside a NaN, NaN or anything up to the maximum.
Lazy reduce_maximum(const Lazy& x, const Ints& axes);
Lazy reduce_minimum(const Lazy& x, const Ints& axes);

/// Reverses the order of a type's values, exactly.
Lazy mirrored(const Lazy& x);

/// `shape` with those axes set to 1.
Shape reduced_shape(Shape shape, const Ints& axes);

}  // namespace opsmith
