#pragma once

#include <string_view>

#include "graph/layout.h"
#include "ops/term.h"

namespace opsmith {

/// Stores `x`, whose last axes are `axes` (such as "NCHW"), in a layout. Blocks are filled up with zeros.
Term pack(const Term& x, std::string_view axes, const Layout& layout);

/// The inverse: the logical tensor of the given shape, without the padding.
Term unpack(const Term& stored, const Layout& layout, std::string_view axes, const Shape& shape);
/// The same, with the padding.
Term unpack(const Term& stored, const Layout& layout, std::string_view axes);

/// Adds `before` and `after` elements of one value along each axis.
Term pad(const Term& x, const Ints& before, const Ints& after, double value = 0);

/// The first `shape` elements along each axis.
Term crop(const Term& x, const Shape& shape);

}  // namespace opsmith
