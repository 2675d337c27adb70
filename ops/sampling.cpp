#include "ops/sampling.h"

#include <algorithm>

#include "numerics/rounding.h"

namespace opsmith {
namespace {

/// R. G. Keys, Cubic convolution interpolation for digital image processing (1981), equation 4.
double cubic_weight(double distance, double a) {
  if (distance >= 2) return 0;
  if (distance > 1) return a * (distance - 1) * (distance - 2) * (distance - 2);
  return ((((a + 2) * distance) - (a + 3)) * distance * distance) + 1;
}

template <class Real>
bool all_ways_give(double truth, Real a, Real numerator, Real denominator) {
  const Real inverse = denominator / numerator;
  const std::array ways = {a * numerator / denominator, a * (numerator / denominator), a / inverse,
                           a * (1 / inverse)};
  return std::ranges::all_of(ways, [&](Real way) { return way == truth; });
}

Interval picked(const Taps& taps, const Intervals& pixels, int64_t start) {
  const auto pixel = [&](const Tap& tap) {
    return tap.weight == 0 ? Interval{} : pixels.real(start + tap.index);
  };
  Interval result = pixel(taps.front());
  for (const Tap& tap : taps) result = hull(result, pixel(tap));
  return result;
}

}  // namespace

double coordinate_unit(DType dtype) { return dtype == DType::float64 ? 0x1p-52 : 0x1p-24; }

bool is_coarse(double value, double magnitude, double unit) {
  int exponent = 0;
  std::frexp(magnitude * unit, &exponent);
  const double multiple = std::ldexp(value, -exponent - 1);
  return multiple == std::trunc(multiple);
}

Interval rescaled(double a, double numerator, double denominator) {
  const double truth = a * numerator / denominator;
  const bool exact = truth == 0 || (all_ways_give<double>(truth, a, numerator, denominator) &&
                                    all_ways_give(truth, static_cast<float>(a), static_cast<float>(numerator),
                                                  static_cast<float>(denominator)));
  return widened(Interval::point(truth), exact ? 0 : 3 * 0x1p-24 * std::abs(truth));
}

void add_taps(Taps& taps, const Interval& coordinate, const Filter& filter) {
  const double a = std::abs(filter.coefficient);
  const double reach = (filter.cubic ? 2 : 1) / filter.scale;
  const double middle = (coordinate.low + coordinate.high) / 2;
  const double slope = filter.cubic ? 1.5 + a : 1;
  // A weight's roundings are relative to its polynomial's terms, not to itself; so are those of a + (b - a)
  // t.
  const bool is_plain =
      coordinate.is_point() && filter.scale == 1 && is_coarse(filter.coefficient, 0x1p8, 0x1p-12);
  const double roundings = is_plain && middle == std::floor(middle) ? 0 : filter.cubic ? 8 + (32 * a) : 3;
  const double error = (slope * filter.scale * (coordinate.high - middle)) + (roundings * filter.unit);
  const auto last = static_cast<int64_t>(std::floor(coordinate.high + reach));
  for (auto index = static_cast<int64_t>(std::ceil(coordinate.low - reach)); index <= last; ++index) {
    const double distance = std::abs(static_cast<double>(index) - middle) * filter.scale;
    taps.push_back({index,
                    filter.cubic ? cubic_weight(distance, filter.coefficient) : std::max(0.0, 1 - distance),
                    error});
  }
}

void drop_outside(Taps& taps, int64_t extent) {
  std::erase_if(taps, [&](const Tap& tap) { return tap.index < 0 || tap.index >= extent; });
}

void clamp_inside(Taps& taps, int64_t extent) {
  for (Tap& tap : taps) tap.index = std::clamp<int64_t>(tap.index, 0, extent - 1);
}

void normalise(Taps& taps, double unit) {
  double total = 0;
  double error = 0;
  for (const Tap& tap : taps) {
    total += tap.weight;
    error += tap.error;
  }
  if (total == 1 && error == 0) return;
  for (const Tap& tap : taps) error += std::abs(tap.weight) * unit * static_cast<double>(taps.size() + 2);
  const double least = std::abs(total) - error;
  for (Tap& tap : taps) {
    tap.weight = least > 0 ? tap.weight / total : 0;
    tap.error = least > 0 ? (tap.error + (std::abs(tap.weight) * error)) / least : infinity;
  }
}

void combine(Taps& product, const Taps& outer, const Taps& inner, int64_t extent) {
  product.clear();
  for (const Tap& a : outer) {
    for (const Tap& b : inner) {
      product.push_back({(a.index * extent) + b.index, a.weight * b.weight,
                         (std::abs(a.weight) * b.error) + (a.error * (std::abs(b.weight) + b.error))});
    }
  }
}

Interpolator::Interpolator(DType dtype, const Profile& profile, double merged_terms)
    : format_(info(accumulator_of(dtype, profile)).format), merged_terms_(merged_terms) {}

Interval Interpolator::operator()(const Taps& taps, const Intervals& pixels, int64_t start,
                                  int64_t step) const {
  Interval sum;
  double error = 0;
  double magnitude = 0;
  double unweighted = 0;
  double terms = 0;
  bool is_copy = true;
  for (const Tap& tap : taps) {
    const Interval pixel = pixels.real(start + (tap.index * step));
    if (pixel.must_be_nan() && std::abs(tap.weight) > tap.error) return pixel;
    const double size = std::max(std::abs(pixel.low), std::abs(pixel.high));
    unweighted += size;
    sum.may_be_nan |= pixel.may_be_nan;
    if (size == 0 || (tap.weight == 0 && tap.error == 0)) continue;
    sum.low += tap.weight * (tap.weight < 0 ? pixel.high : pixel.low);
    sum.high += tap.weight * (tap.weight < 0 ? pixel.low : pixel.high);
    error += tap.error * size;
    magnitude += (std::abs(tap.weight) + tap.error) * size;
    is_copy = is_copy && tap.weight == 1 && tap.error == 0;
    ++terms;
  }
  // With the axes in another order, a pixel may be added up many times before a small weight reaches it.
  if (!(std::max(unweighted, magnitude) * std::max(merged_terms_, 1.0) <= format_.max))
    return Interval::anything();
  if (terms <= 1 && is_copy) return sum;
  // A term is a product of a weight for each axis, and may be flushed; the reference rounds as often.
  const double roundings = std::max(terms, merged_terms_) + 3;
  return widened(
      sum, error + (roundings * ((((format_.epsilon() / 2) + 0x1p-53) * magnitude) + format_.min_normal())));
}

Lazy sampled(const Lazy& x, const Lazy& coordinates, Locator locate, const Profile& profile, bool picks) {
  const int64_t channels = x->shape()[1];
  const int64_t points = coordinates->shape()[1];
  const Shape image(x->shape().begin() + 2, x->shape().end());
  const auto kernel = [=, locate = std::move(locate), interpolate = Interpolator(x->dtype(), profile)](
                          Intervals& out, std::span<const Intervals* const> in) {
    const int64_t rank = std::ssize(image);
    const int64_t pixels = element_count(image);
    Taps taps;
    Taps along;
    Taps product;
    for (int64_t at = 0; at < out.size() / channels; ++at) {
      const int64_t point = at % points;
      bool known = true;
      taps = {{.weight = 1}};
      for (int64_t axis = 0; known && axis < rank; ++axis) {
        along.clear();
        known = locate(along, point, axis, in[1]->real((at * rank) + axis));
        combine(product, taps, along, image[axis]);
        taps.swap(product);
      }
      for (int64_t plane = at / points * channels, end = plane + channels; plane < end; ++plane) {
        out.set((plane * points) + point, !known  ? Interval::anything()
                                          : picks ? picked(taps, *in[0], plane * pixels)
                                                  : interpolate(taps, *in[0], plane * pixels));
      }
    }
  };
  return whole({DType::float64, {x->shape()[0], channels, points}}, {x, coordinates}, kernel);
}

}  // namespace opsmith
