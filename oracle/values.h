#pragma once

#include <algorithm>
#include <cstring>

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

/// Draws the start of a tensor element by element, and fills the rest with stretches of that, copied from
/// random places. That runs at the speed of memory, and has no period for an indexing bug to hide in.
void fill_densely(const Tensor& tensor, Choices& choices, auto draw) {
  constexpr int64_t stretch = 251;
  const int64_t size = tensor.size();
  const int64_t width = info(tensor.dtype()).bits / 8;
  const int64_t drawn = width == 0 ? size : std::min(size, std::clamp<int64_t>(size / 256, 2048, 32768));
  for (int64_t i = 0; i < drawn; ++i) draw(i);
  std::byte* const bytes = tensor.bytes().data();
  for (int64_t i = drawn; i < size; i += stretch) {
    std::memcpy(bytes + (i * width), bytes + (choices.below(drawn - stretch) * width),
                std::min(stretch, size - i) * width);
  }
}

}  // namespace opsmith
