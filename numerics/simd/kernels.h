#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "numerics/lazy.h"
#include "numerics/rounding.h"

// Interval arithmetic over tiles of floats and bools, on the widest vectors that this machine has.

namespace opsmith::simd {

/// Reads `out.size()` elements as points; a magnitude below `flush_below` may also be zero.
bool decodes(DType dtype);
void decode(Intervals& out, DType dtype, const std::byte* elements, double flush_below);

enum class Unary : uint8_t {
  negate,
  absolute,
  floor,
  ceil,
  truncate,
  round_even,
  sign,
  logical_not,
  is_nan,
  is_nonzero,
  // These need a rounding.
  square,
  narrow,   ///< Into the rounding's type.
  unround,  ///< Whatever would have been rounded to this.
};
void unary(Unary operation, Intervals& out, const Intervals& x, const Rounding* rounding = nullptr);

enum class Binary : uint8_t { minimum, maximum, less, less_or_equal, equal, multiply, divide };
void binary(Binary operation, Intervals& out, const Intervals& a, const Intervals& b,
            const Rounding* rounding = nullptr);

void select(Intervals& out, const Intervals& condition, const Intervals& a, const Intervals& b);

enum class Function : uint8_t {
  sqrt,
  exp,
  expm1,
  log,
  log1p,
  erf,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
  asinh,
  acosh,
  atanh,
  sigmoid,
  softplus,
};
void elementary(Function function, Intervals& out, const Intervals& x, const Rounding& rounding);
void power(Intervals& out, const Intervals& base, const Intervals& exponent, const Rounding& rounding);

struct Addend {
  const Intervals* tile = nullptr;
  bool negated = false;
  std::optional<InnerSum> inner;
};
/// The sum in any order. `inner_unit` is the error of one addition inside an addend's own sum.
void add(Intervals& out, std::span<const Addend> addends, const Accumulation& accumulation,
         double inner_unit);

/// Sums under way, with what it takes to bound them in any order.
struct Sums {
  explicit Sums(int64_t size);

  Intervals exact;                ///< Without rounding; an end is NaN where infinities met.
  std::vector<double> magnitude;  ///< The sum of the terms' finite magnitudes.
  std::vector<double> quantum;    ///< A power of two that divides every term; 0 if some term is not a point.
  std::vector<double> terms;      ///< How many may be other than zero.
};
/// Adds each element of the tile to the sum at its place. Places have a step of 0 or 1.
void accumulate(Sums& sums, const Intervals& tile, Request places);
/// Leaves room for a factor that was moved into each term.
void allow_scaled_terms(Sums& sums, const Accumulation& accumulation);
/// Writes the bounds of `sums`, and widens `worst` to cover them.
void finish(Intervals& out, Sums& sums, const Accumulation& accumulation, InnerSum& worst);

/// As `accumulate`, for maxima. NaN sets the flag and leaves the ends alone.
void accumulate_maxima(Intervals& maxima, const Intervals& tile, Request places);

struct Tally {
  int64_t wrong = 0;
  int64_t must_be_nan = 0;
  int64_t pinned = 0;  ///< No wider than `pinned_width`.
  int64_t sharp = 0;   ///< No wider than `sharp_width`.
};
/// Counts how the points `got` stand to what is `allowed`. Everything beyond `max` is one value, infinity.
void tally(Tally& counts, const Intervals& allowed, const Intervals& got, double max, double pinned_width,
           double sharp_width);

}  // namespace opsmith::simd
