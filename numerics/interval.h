#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>

#include "graph/dtype.h"

namespace opsmith {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The values that a float or bool element may have. If it must be NaN, so are both ends.
struct Interval {
  double low = 0;
  double high = 0;
  bool may_be_nan = false;

  static Interval point(double value) { return {value, value, std::isnan(value)}; }
  static Interval anything() { return {-infinity, infinity, true}; }

  bool must_be_nan() const { return std::isnan(low); }
  bool is_point() const { return low == high && !may_be_nan; }
  bool contains(double value) const { return std::isnan(value) ? may_be_nan : low <= value && value <= high; }
};

/// The values that an integer element may have.
struct IntegerRange {
  Int128 low = 0;
  Int128 high = 0;

  static IntegerRange point(Int128 value) { return {value, value}; }
  static IntegerRange anything(DType dtype) { return {lowest_integer(dtype), highest_integer(dtype)}; }

  bool is_point() const { return low == high; }
  bool contains(Int128 value) const { return low <= value && value <= high; }
  bool contains(const IntegerRange& other) const { return low <= other.low && other.high <= high; }
};

/// The smallest that holds both.
inline Interval hull(const Interval& a, const Interval& b) {
  return {std::fmin(a.low, b.low), std::fmax(a.high, b.high), a.may_be_nan || b.may_be_nan};
}
inline IntegerRange hull(const IntegerRange& a, const IntegerRange& b) {
  return {std::min(a.low, b.low), std::max(a.high, b.high)};
}

/// `[1.5, 1.50001]`, `7`, `NaN`, `[0, 1] or NaN`.
std::string to_string(const Interval& interval);
std::string to_string(const IntegerRange& range);

/// Many intervals, as planes that vector code can load. Integers keep their 64 bits in the same planes, so
/// that moving data is one routine for all types.
class Intervals {
 public:
  /// Vector code may run this far past the end.
  static constexpr int64_t padding = 8;

  /// With unspecified contents.
  Intervals(DType dtype, int64_t size);

  int64_t size() const { return size_; }
  bool holds_integers() const { return holds_integers_; }
  /// Takes another type, and any size up to the one that it was made with.
  void reuse(DType dtype, int64_t size);

  double* low() const { return planes_.get(); }
  double* high() const { return planes_.get() + stride_; }
  uint8_t* nan() const { return reinterpret_cast<uint8_t*>(planes_.get() + (2 * stride_)); }

  /// For floats and bools.
  Interval real(int64_t i) const { return {low()[i], high()[i], nan()[i] != 0}; }
  void set(int64_t i, const Interval& value) {
    low()[i] = value.low;
    high()[i] = value.high;
    nan()[i] = value.may_be_nan ? 1 : 0;
  }

  /// For integers and bools. What is set must fit the type.
  IntegerRange integer(int64_t i) const { return {decode(low()[i]), decode(high()[i])}; }
  void set(int64_t i, const IntegerRange& value) {
    set(i, Interval{encode(value.low), encode(value.high), false});
  }

  /// For any type: `count` elements of `from`, every `step`th from `start` on.
  void copy(int64_t at, const Intervals& from, int64_t start, int64_t count = 1, int64_t step = 1) {
    constexpr int64_t few = 8;
    if (count > few) return copy_planes(at, from, start, count, step);
    for (int64_t i = 0; i < count; ++i) set(at + i, from.real(start + (i * step)));
  }
  /// For any type: lets element `i` be anything that element `j` of `other` may be, too.
  void include(int64_t i, const Intervals& other, int64_t j);
  void set_anything(int64_t i, DType dtype);

 private:
  void copy_planes(int64_t at, const Intervals& from, int64_t start, int64_t count, int64_t step);
  Int128 decode(double lane) const {
    if (!holds_integers_) return static_cast<int64_t>(lane);
    return is_unsigned_ ? Int128{std::bit_cast<uint64_t>(lane)} : Int128{std::bit_cast<int64_t>(lane)};
  }
  double encode(Int128 value) const {
    const auto bits = static_cast<int64_t>(value);
    return holds_integers_ ? std::bit_cast<double>(bits) : static_cast<double>(bits);
  }

  struct Free {
    void operator()(double* planes) const;
  };
  int64_t stride_;
  std::unique_ptr<double, Free> planes_;
  int64_t size_ = 0;
  bool holds_integers_ = false;
  bool is_unsigned_ = false;
};

}  // namespace opsmith
