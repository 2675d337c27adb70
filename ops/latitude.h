#pragma once

#include <functional>

#include "ops/operator.h"

// The room that a decomposition leaves for every legal implementation. A graph for a compiler gets none: it
// holds the usual form alone.

namespace opsmith {

// These two are for the oracle alone, so for expansions that have a profile.
/// Whatever one or the other may be.
Term hull(const Term& a, const Term& b);
/// A scalar of the same type that may have any value.
Term anything(const Term& like);

using Form = std::function<Term()>;

/// Whatever the usual form or the other may give.
Term either(const Expansion& call, const Term& usual, const Form& other);
/// The same, but the other form is legal only where `condition` holds.
Term either_where(const Expansion& call, const Term& usual, const Form& condition, const Form& other);
/// For a result that the specification leaves undefined.
Term undefined(const Expansion& call, const Term& usual);
/// `x` with a further relative error, of one ULP of its type at least.
Term loosened(const Expansion& call, const Term& x, double relative = 0);

/// A scalar of `like`'s type that an implementation may also hold more precisely.
Term coefficient(const Term& like, double value);

/// A float attribute as a coefficient. In float64, a default may also be the decimal that the text gives.
Term attribute(const Expansion& call, const char* name, const Term& like);

/// The type in which an operator that sums works on floats of `dtype`.
DType working_type(const Expansion& call, DType dtype);
/// A result back in its own type. If that has 16 bits, the last steps may have been taken in it.
Term narrowed(const Expansion& call, const Term& x, DType dtype);
/// `formula(x)`. Its steps may be taken in float32 if x has 16 bits, even where each node must round.
Term stepwise(const Expansion& call, const Term& x, const std::function<Term(const Term&)>& formula);

/// One of the Reduce operators, keeping the axes. No axes means no reduction.
Term reduce_over(std::string_view op, const Term& x, const Ints& axes);

}  // namespace opsmith
