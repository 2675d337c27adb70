#pragma once

#include "numerics/lazy.h"
#include "numerics/profile.h"

namespace opsmith {

struct Transform {
  int64_t length = 0;  ///< Of the signal, which is cut or padded with zeros to fit.
  bool inverse = false;
  /// The signal is real, so the spectrum is only the half that does not mirror the other.
  bool one_sided = false;

  int64_t bins() const { return one_sided ? (length / 2) + 1 : length; }
  /// The last two extents of the result.
  Shape result() const { return inverse && one_sided ? Shape{length, 1} : Shape{bins(), 2}; }
};

/// The discrete Fourier transform of [..., samples, 1 or 2], whose last axis is the real and imaginary parts.
/// It takes time in the square of the length.
Lazy fourier_transform(const Lazy& x, const Transform& transform, const Profile& profile);

}  // namespace opsmith
