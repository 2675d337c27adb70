#pragma once

#include "graph/tensor.h"
#include "numerics/lazy.h"
#include "numerics/profile.h"

namespace opsmith {

/// A tensor's own values, each a point.
Lazy exactly(Tensor tensor);

/// An input or constant. Where it is computed with, a subnormal may be read as zero if the profile says so.
Lazy given(Tensor tensor, const Profile& profile);

/// An intermediate that a backend showed. Its consumers may have had it before it was rounded.
Lazy observed(Tensor tensor, const Profile& profile);

/// A scalar, rounded to its type.
Lazy scalar(DType dtype, double value);

}  // namespace opsmith
