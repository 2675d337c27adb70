#include "numerics/interval.h"

#include <fmt/format.h>

#include <algorithm>
#include <new>

namespace opsmith {
namespace {

constexpr std::align_val_t cache_line{64};

}  // namespace

std::string to_string(const Interval& interval) {
  if (interval.must_be_nan()) return "NaN";
  const std::string numbers = interval.low == interval.high
                                  ? fmt::format("{}", interval.low)
                                  : fmt::format("[{}, {}]", interval.low, interval.high);
  return interval.may_be_nan ? numbers + " or NaN" : numbers;
}

std::string to_string(const IntegerRange& range) {
  return range.is_point() ? fmt::format("{}", range.low) : fmt::format("[{}, {}]", range.low, range.high);
}

Intervals::Intervals(DType dtype, int64_t size)
    : stride_((size + (2 * padding) - 1) / padding * padding),
      planes_(static_cast<double*>(operator new(stride_ * ((2 * sizeof(double)) + 1), cache_line))) {
  reuse(dtype, size);
}

void Intervals::Free::operator()(double* planes) const { operator delete(planes, cache_line); }

void Intervals::reuse(DType dtype, int64_t size) {
  size_ = size;
  holds_integers_ = is_integer(dtype);
  is_unsigned_ = is_unsigned(dtype);
}

void Intervals::copy_planes(int64_t at, const Intervals& from, int64_t start, int64_t count, int64_t step) {
  const auto copy_plane = [&](auto* to, const auto* source) {
    if (step == 1) {
      std::copy_n(source + start, count, to + at);
    } else if (step == 0) {
      std::fill_n(to + at, count, source[start]);
    } else {
      for (int64_t i = 0; i < count; ++i) to[at + i] = source[start + (i * step)];
    }
  };
  copy_plane(low(), from.low());
  copy_plane(high(), from.high());
  copy_plane(nan(), from.nan());
}

void Intervals::include(int64_t i, const Intervals& other, int64_t j) {
  if (holds_integers_) return set(i, hull(integer(i), other.integer(j)));
  set(i, hull(real(i), other.real(j)));
}

void Intervals::set_anything(int64_t i, DType dtype) {
  if (is_float(dtype)) return set(i, Interval::anything());
  set(i, IntegerRange::anything(dtype));
}

}  // namespace opsmith
