#include "ops/domain.h"

#include <algorithm>

namespace opsmith {

Domain Domain::operator&(const Domain& other) const {
  const Domain both{std::max(low, other.low), std::min(high, other.high), nonzero || other.nonzero,
                    binding || other.binding};
  const bool conflict = both.low > both.high || (both.nonzero && both.low == 0 && both.high == 0);
  if (!conflict) return both;
  return other.binding && !binding ? other : *this;
}

Domain index_into(int64_t extent) {
  return {.low = static_cast<double>(-extent),
          .high = static_cast<double>(std::max<int64_t>(extent - 1, 0)),
          .binding = true};
}

DomainRule always(Domain domain) {
  return [domain](const Call&, size_t, const Domain&) { return domain; };
}

Domain keeps_values(const Call& call, size_t operand, const Domain& result) {
  return call.dtype(operand) == call.result().dtype ? result : Domain{};
}

Domain keeps_sign(const Call& /*call*/, size_t /*operand*/, const Domain& result) {
  if (result.low < 0 && !result.nonzero) return {};
  // Positive terms cannot cancel, and small ones are likely to give a small result.
  return {.low = 0,
          .high = result.high > 0 ? result.high : Domain{}.high,
          .nonzero = true,
          .binding = result.binding};
}

}  // namespace opsmith
