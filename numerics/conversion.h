#pragma once

#include "numerics/lazy.h"
#include "numerics/profile.h"

namespace opsmith {

/// ONNX's Cast. Floats truncate to integers, and give anything out of range; integers wrap. With `saturate`,
/// what is too large for an 8-bit float becomes its largest number.
Lazy convert(const Lazy& x, DType to, const Profile& profile, bool saturate = true);

}  // namespace opsmith
