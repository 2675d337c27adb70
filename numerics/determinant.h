#pragma once

#include "numerics/lazy.h"
#include "numerics/profile.h"

namespace opsmith {

/// Of each matrix of [..., N, N], by elimination with partial or complete pivoting, or by cofactors. The
/// bound doubles with each row, so it says little of matrices with more than about six.
Lazy determinant(const Lazy& x, const Profile& profile);

}  // namespace opsmith
