#pragma once

#include <algorithm>

#include "numerics/interval.h"

// Exact arithmetic on ranges of integers. Unsigned types wrap; signed overflow may give anything.

namespace opsmith {

class IntegerArithmetic {
 public:
  explicit IntegerArithmetic(DType dtype) : limits_(IntegerRange::anything(dtype)) {}

  const IntegerRange& anything() const { return limits_; }

  /// A true result as the type gives it.
  IntegerRange fit(const IntegerRange& x) const {
    if (limits_.contains(x)) return x;
    return limits_.low == 0 ? wrap(x) : limits_;
  }

  /// Keeps the low bits, in two's complement.
  IntegerRange wrap(const IntegerRange& x) const {
    const Int128 low = ((x.low - limits_.low) & (limits_.high - limits_.low)) + limits_.low;
    return x.high - x.low <= limits_.high - low ? IntegerRange{low, low + (x.high - x.low)} : limits_;
  }

  IntegerRange multiply(const IntegerRange& a, const IntegerRange& b) const;
  /// Truncates.
  IntegerRange divide(const IntegerRange& a, const IntegerRange& b) const;
  IntegerRange absolute(const IntegerRange& x) const;

 private:
  IntegerRange limits_;
};

/// A sum in any order.
class IntegerSum {
 public:
  void add(const IntegerRange& term) {
    total_ = {total_.low + term.low, total_.high + term.high};
    reach_ = {reach_.low + std::min<Int128>(term.low, 0), reach_.high + std::max<Int128>(term.high, 0)};
  }

  IntegerRange result(const IntegerArithmetic& type) const {
    return type.anything().low == 0 || type.anything().contains(reach_) ? type.fit(total_) : type.anything();
  }

 private:
  IntegerRange total_;
  IntegerRange reach_;  ///< Of any partial sum.
};

}  // namespace opsmith
