#pragma once

#include "graph/choices.h"
#include "graph/tensor.h"
#include "ops/domain.h"

namespace opsmith {

/// Draws the elements of one input, a kind of value at a time.
class Values {
 public:
  struct Reach {
    bool lone_operator = false;  ///< No rewrite can come between, so magnitudes may be extreme.
    bool finite_only = false;
    bool is_narrowed = false;  ///< The compiler keeps fewer bits of this integer type, and says so.
  };

  Values(const Tensor& target, const Domain& domain, Reach reach, Choices& choices);

  /// Signed, of full precision, and inside the domain.
  void ordinary(int64_t index);
  /// A small integer or power of two. With `smallest`, the least that the domain allows: for very long sums.
  void exact(int64_t index, bool smallest);
  /// Zeros, ties and halves, which lie on the edges of comparisons and roundings.
  void tie(int64_t index);
  /// NaN, infinities, and the limits of this type and of narrower ones.
  void extreme(int64_t index);

 private:
  double ordinary_real();
  Int128 ordinary_integer();
  double extreme_real();
  Int128 extreme_integer();
  /// Sets the value if the type holds it and the domain allows it.
  bool offer(int64_t index, double value, bool heeds_domain);
  bool allows(double value) const;

  const Tensor& target_;
  DType dtype_;
  Domain domain_;
  Reach reach_;
  Choices& choices_;
  double low_;  ///< Of ordinary values.
  double high_;
};

}  // namespace opsmith
