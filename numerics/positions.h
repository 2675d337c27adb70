#pragma once

#include <functional>
#include <vector>

#include "numerics/lazy.h"

// Positions as data: int64 tensors that say where to read or write. One that is not a point is unknown.

namespace opsmith {

/// Element c is c times `strides`.
Lazy offsets(Shape shape, const Ints& strides);
/// Each element's own coordinate along `axis`.
Lazy coordinates(const Shape& shape, int64_t axis);

/// `base` plus `index` times `stride`, with broadcasting. The index may count from the back of `extent`.
Lazy advanced(const Lazy& base, const Lazy& index, int64_t extent, int64_t stride);

/// x as a matrix whose rows are its slices from `axis` on.
Lazy as_rows(const Lazy& x, int64_t axis);

/// How updates meet in one row.
struct Merge {
  /// Takes [rows, terms, width] to [rows, 1, width].
  std::function<Lazy(const Lazy& terms)> reduce;
  /// Whether the old row is a term. If not, a lone update replaces it.
  bool accumulates = true;
};

/// Whichever of the updates comes last, in an unknown order.
Merge replacement();

/// The matrix `data` with row i of `updates` merged into the row at the i-th of `positions`. An unknown
/// position could spoil any row, so it gives anything throughout.
Lazy scattered(const Lazy& data, const Lazy& positions, const Lazy& updates, Merge merge);

}  // namespace opsmith
