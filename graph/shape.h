#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace opsmith {

using Ints = std::vector<int64_t>;
using Shape = Ints;

/// No tensor may have more elements, which keeps all index arithmetic far from overflow.
constexpr int64_t max_elements = int64_t{1} << 40;
constexpr size_t max_rank = 32;

inline int64_t element_count(std::span<const int64_t> shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return count;
}

/// Refuses negative extents, and shapes past the limits above.
void validate(const Shape& shape);

/// Row-major strides, in elements.
Ints strides_of(const Shape& shape);

/// The coordinates of a row-major position.
Ints coordinates_of(int64_t index, const Shape& shape);

/// 0, 1, ... up to `count`.
Ints first_integers(int64_t count);

/// NumPy's broadcast of two shapes. Throws InvalidInput where there is none.
Shape broadcast_shapes(const Shape& a, const Shape& b);
bool broadcasts_to(const Shape& from, const Shape& to);

/// An axis counted from the front, given one that may count from the back.
int64_t normalize_axis(int64_t axis, int64_t rank);

/// Takes `677x1474`, `677,1474`, `(677, 1474)`, `[677 1474]`, and `[]` or `()` for a scalar.
Shape parse_shape(std::string_view text);

/// `677x1474`, or `[]`; `parse_shape` reads it back.
std::string shape_text(const Shape& shape);

}  // namespace opsmith
