#include "numerics/integers.h"

#include <algorithm>

namespace opsmith {
namespace {

IntegerRange corners(const IntegerRange& a, const IntegerRange& b, auto operation) {
  const auto [low, high] = std::minmax({operation(a.low, b.low), operation(a.low, b.high),
                                        operation(a.high, b.low), operation(a.high, b.high)});
  return {low, high};
}

}  // namespace

IntegerRange IntegerArithmetic::multiply(const IntegerRange& a, const IntegerRange& b) const {
  // Two uint64 can overflow even 128 signed bits.
  if (std::min(a.high, b.high) > INT64_MAX / 2 && limits_.low == 0) {
    const uint64_t low_bits = static_cast<uint64_t>(a.low) * static_cast<uint64_t>(b.low);
    return a.is_point() && b.is_point() ? IntegerRange::point(low_bits) : limits_;
  }
  if (a.is_point() && b.is_point()) return fit(IntegerRange::point(a.low * b.low));
  return fit(corners(a, b, [](Int128 x, Int128 y) { return x * y; }));
}

IntegerRange IntegerArithmetic::divide(const IntegerRange& a, const IntegerRange& b) const {
  if (b.contains(0)) return limits_;
  if (a.is_point() && b.is_point()) return fit(IntegerRange::point(a.low / b.low));
  return fit(corners(a, b, [](Int128 x, Int128 y) { return x / y; }));
}

IntegerRange IntegerArithmetic::absolute(const IntegerRange& x) const {
  return fit({std::max<Int128>({x.low, -x.high, 0}), std::max(-x.low, x.high)});
}

}  // namespace opsmith
