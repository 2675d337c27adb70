#pragma once

#include <functional>
#include <limits>

#include "ops/call.h"

namespace opsmith {

/// The values that an operand should hold for its operator to give a meaningful result.
struct Domain {
  double low = -std::numeric_limits<double>::infinity();
  double high = std::numeric_limits<double>::infinity();
  bool nonzero = false;
  /// Anything else is undefined behaviour (an index, an integer divisor), so boundary inputs obey it too.
  bool binding = false;

  /// What both allow. Where they conflict, the binding one, else the first.
  Domain operator&(const Domain& other) const;
};

constexpr Domain positive{.low = 0, .nonzero = true};
constexpr Domain nonzero{.nonzero = true};
/// Valid positions along an axis, negative ones included.
Domain index_into(int64_t extent);

/// The domain of one operand, given what later nodes want of the result.
using DomainRule = std::function<Domain(const Call& call, size_t operand, const Domain& result)>;

/// Every operand lies in `domain`.
DomainRule always(Domain domain);
/// The result is made of the elements of operands of its type, so they lie where it should.
Domain keeps_values(const Call& call, size_t operand, const Domain& result);
/// Positive operands give a positive result.
Domain keeps_sign(const Call& call, size_t operand, const Domain& result);

}  // namespace opsmith
