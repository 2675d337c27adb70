#pragma once

#include <functional>
#include <vector>

#include "numerics/lazy.h"
#include "numerics/profile.h"

// Interpolation between pixels. Implementations work out source coordinates in floating point, so a
// coordinate is an interval, and a pixel's weight has an error.

namespace opsmith {

/// The relative error of one rounding in the type that coordinates of `dtype` are computed in.
double coordinate_unit(DType dtype);
/// Whether `value` is a multiple of so large a power of two that sums of such multiples are exact up to
/// `magnitude`.
bool is_coarse(double value, double magnitude, double unit);
inline Interval widened(const Interval& x, double error) {
  return {x.low - error, x.high + error, x.may_be_nan};
}

/// a * numerator / denominator in float32 or wider, where all three are exact. It is a point only if
/// dividing, multiplying by the ratio and dividing by the inverse ratio all give the true value.
Interval rescaled(double a, double numerator, double denominator);

struct Tap {
  int64_t index = 0;
  double weight = 0;
  double error = 0;
};
using Taps = std::vector<Tap>;

struct Filter {
  bool cubic = false;  ///< Else linear.
  double coefficient = -0.75;
  double scale = 1;  ///< Below 1, it stretches the filter.
  double unit = 0;   ///< Of the arithmetic that evaluates it.
};

/// Adds the pixels that an implementation may read for a coordinate, on an axis without end. That includes
/// those of weight zero at the filter's rim, which can still pass on a NaN.
void add_taps(Taps& taps, const Interval& coordinate, const Filter& filter);
void drop_outside(Taps& taps, int64_t extent);
void clamp_inside(Taps& taps, int64_t extent);
/// Divides the weights by their sum.
void normalise(Taps& taps, double unit);
/// The taps of two axes together; `extent` is the inner one's.
void combine(Taps& product, const Taps& outer, const Taps& inner, int64_t extent);

/// Bounds weighted sums of pixels, taken in any order.
class Interpolator {
 public:
  /// `merged_terms` is the length of the sum if one that is bounded axis by axis may be taken all at once.
  Interpolator(DType dtype, const Profile& profile, double merged_terms = 0);

  /// A tap's pixel is at `start` plus its index times `step`.
  Interval operator()(const Taps& taps, const Intervals& pixels, int64_t start, int64_t step = 1) const;

 private:
  FloatFormat format_;
  double merged_terms_;
};

/// Gives the taps along one axis for one coordinate of a point; false if the result may be anything.
using Locator = std::function<bool(Taps& taps, int64_t point, int64_t axis, const Interval& coordinate)>;

/// x [N, C, spatial...] at `coordinates` [N, points, axes], as float64 [N, C, points] that is yet to be
/// rounded to x's type. If it `picks`, the taps are alternatives, and one of weight zero stands for padding.
Lazy sampled(const Lazy& x, const Lazy& coordinates, Locator locate, const Profile& profile,
             bool picks = false);

}  // namespace opsmith
