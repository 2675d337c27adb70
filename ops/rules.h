#pragma once

#include "ops/operator.h"

// Rules that many records share.

namespace opsmith {

/// One operand of any shape.
void draw_unary(Draw& draw);
/// `count` operands that broadcast together, in any of the ways there are.
void draw_broadcast(Draw& draw, size_t count);
inline void draw_binary(Draw& draw) { draw_broadcast(draw, 2); }
/// How many operands a variadic operator gets.
size_t draw_operand_count(Draw& draw);
void draw_variadic(Draw& draw);

/// The shape that all operands broadcast to.
Shape common_shape(const Call& call);

/// The first operand's type.
Types same_type(const Call& call);
/// The common shape, with the first operand's elements or with bools.
Types broadcast_type(const Call& call);
Types broadcast_bool(const Call& call);

void require_rank(const Call& call, size_t operand, int64_t lowest, int64_t highest = max_rank);
/// A text attribute that must be one of `options`.
std::string require_choice(const Call& call, std::string_view name, const Strings& options);

}  // namespace opsmith
