#include "numerics/determinant.h"

#include <algorithm>

#include "numerics/conversion.h"
#include "numerics/elementwise.h"
#include "numerics/rounding.h"

namespace opsmith {
namespace {

/// Destroys the matrix.
double eliminate(std::vector<double>& a, int64_t n) {
  double product = 1;
  for (int64_t k = 0; k < n && product != 0; ++k) {
    int64_t pivot = k;
    for (int64_t i = k + 1; i < n; ++i) {
      if (std::abs(a[(i * n) + k]) > std::abs(a[(pivot * n) + k])) pivot = i;
    }
    if (pivot != k) std::swap_ranges(&a[k * n], &a[k * n] + n, &a[pivot * n]);
    product *= pivot == k ? a[(k * n) + k] : -a[(k * n) + k];
    for (int64_t i = k + 1; i < n && product != 0; ++i) {
      const double multiplier = a[(i * n) + k] / a[(k * n) + k];
      for (int64_t j = k + 1; j < n; ++j) a[(i * n) + j] -= multiplier * a[(k * n) + j];
    }
  }
  return product;
}

/// Elimination gives the exact determinant of a matrix whose elements are each off by at most n roundings of
/// |L| |U|, where pivoting keeps |L| below 1 and lets row k of U grow 2^k-fold (Higham, Accuracy and
/// Stability of Numerical Algorithms, theorem 9.3). Hadamard's inequality, row by row, bounds what that
/// changes.
Interval bounds(const Intervals& matrices, int64_t first, int64_t n, const Accumulation& arithmetic) {
  std::vector<double> middle(n * n);
  double largest = 0;
  double radius = 0;
  for (int64_t i = 0; i < n * n; ++i) {
    const Interval element = matrices.real(first + i);
    if (element.may_be_nan) return Interval::anything();
    middle[i] = (element.low / 2) + (element.high / 2);
    radius = std::max(radius, element.high - element.low);
    largest = std::max({largest, -element.low, element.high});
  }
  const auto order = static_cast<double>(n);
  const double grown = largest * (std::exp2(order) - 1);
  const double reach = std::pow(std::max(grown, 1.0), order);
  if (!(reach < arithmetic.partial.format.max)) return Interval::anything();

  // One rounding more for a multiplier that comes from a reciprocal, and one for the product of the pivots.
  const double tiny = arithmetic.partial.min_normal;
  const double row_error = std::sqrt(order) * (radius + ((order + 2) * arithmetic.unit * grown) + tiny);
  double volume = 1;
  double error = 0;
  for (int64_t i = 0; i < n; ++i) {
    double length = 0;
    for (int64_t j = 0; j < n; ++j) length = std::hypot(length, middle[(i * n) + j]);
    error = (error * (length + row_error)) + (volume * row_error);
    volume *= length;
  }
  error += order * tiny * reach;  // A partial product may underflow.
  const double value = eliminate(middle, n);
  return {value - error, value + error};
}

}  // namespace

Lazy determinant(const Lazy& x, const Profile& profile) {
  const int64_t n = x->shape().back();
  const DType working = accumulator_of(x->dtype(), profile);
  const auto kernel = [n, arithmetic = Accumulation(profile, working, working)](Intervals& out,
                                                                                TileOperands in) {
    for (int64_t i = 0; i < out.size(); ++i)
      out.set(i, n == 0 ? Interval::point(1) : bounds(*in[0], i * n * n, n, arithmetic));
  };
  return convert(whole({working, {x->shape().begin(), x->shape().end() - 2}}, {x}, kernel), x->dtype(),
                 profile);
}

}  // namespace opsmith
