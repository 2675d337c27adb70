#pragma once

#include "ops/operator.h"

// For decompositions: the choices that the specification leaves to an implementation. `either` and
// `anything` mean something only to the oracle, so they are for expansions that have a profile.

namespace opsmith {

/// Whatever one or the other may be.
Term either(const Term& a, const Term& b);
/// A scalar of the same float type that may be any number, or NaN.
Term anything(const Term& like);
/// A scalar of the same type, which an implementation may hold more precisely than that type can.
Term coefficient(const Expansion& x, const Term& like, double value);

}  // namespace opsmith
