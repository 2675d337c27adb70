#pragma once

#include <utility>

#include "numerics/movement.h"
#include "ops/window.h"

// What the parameters of operators come to, for their records and for emitters alike.

namespace opsmith {

Ints permutation_of(const Call& call);
/// What Slice takes along each axis.
std::vector<Run> slices_of(const Call& call);
/// What Pad adds before and after each axis.
std::vector<std::pair<int64_t, int64_t>> pads_of(const Call& call);
/// An axis that is padded with its own elements, once negative amounts have been cut off.
std::vector<Run> self_padding(int64_t extent, int64_t before, int64_t after, const std::string& mode);
Window pooling_window(const Call& call);
/// No axes means all of them, unless noop_with_empty_axes says none.
Ints reduced_axes(const Call& call);

}  // namespace opsmith
