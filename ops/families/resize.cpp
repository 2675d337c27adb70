#include <algorithm>

#include "numerics/conversion.h"
#include "numerics/elementwise.h"
#include "numerics/leaf.h"
#include "numerics/movement.h"
#include "ops/resize.h"
#include "ops/rules.h"
#include "ops/sampling.h"

namespace opsmith::families {
namespace {

/// Scales are float32 whatever is resized, so coordinates and weights may be too.
constexpr double unit = 0x1p-24;

Interval shifted(const Interval& x, double by) {
  const bool exact = by == 0 || (x.is_point() && static_cast<float>(x.low + by) == x.low + by);
  return widened({x.low + by, x.high + by}, exact ? 0 : unit * (std::abs(x.high) + std::abs(by)));
}

Interval cropped_coordinate(const ResizedAxis& axis, double x) {
  const auto last = static_cast<double>(axis.extent - 1);
  const Interval along = axis.length > 1 ? rescaled(x, last, axis.length - 1) : Interval::point(last / 2);
  const double value = (axis.start * last) + ((axis.end - axis.start) * (along.low + along.high) / 2);
  const double size = (std::abs(axis.start) + std::abs(axis.end - axis.start)) * last;
  const bool exact = along.is_point() && is_coarse(along.low, 0x1p16, unit) &&
                     is_coarse(axis.start, 0x1p16, unit) && is_coarse(axis.end, 0x1p16, unit) &&
                     is_coarse(value, size * std::max(x, 1.0), unit);
  return widened(Interval::point(value), exact ? 0 : 6 * unit * size);
}

/// Where in the operand an element of the result lies.
Interval source_coordinate(const ResizedAxis& axis, Transformation transformation, int64_t position) {
  const auto x = static_cast<double>(position);
  const auto extent = static_cast<double>(axis.extent);
  const Interval centre = shifted(rescaled(x + 0.5, axis.denominator, axis.numerator), -0.5);
  switch (transformation) {
    using enum Transformation;
    case half_pixel_symmetric: {
      const double adjustment = static_cast<double>(axis.size) / (extent * axis.scale());
      const Interval moved = shifted(centre, extent / 2 * (1 - adjustment));
      return widened(moved, adjustment == 1 && is_coarse(axis.scale(), 0x1p16, unit) ? 0 : 3 * unit * extent);
    }
    case pytorch_half_pixel:
      return axis.length > 1 ? centre : Interval{};
    case align_corners:
      return axis.length > 1 ? rescaled(x, extent - 1, axis.length - 1) : Interval{};
    case asymmetric:
      return rescaled(x, axis.denominator, axis.numerator);
    case tf_crop_and_resize:
      return cropped_coordinate(axis, x);
    case half_pixel:
      break;
  }
  return centre;
}

using Coordinates = std::vector<Interval>;

Lazy nearest_along(const Lazy& x, int64_t axis, const Coordinates& coordinates, const std::string& mode) {
  const auto last = static_cast<double>(x->shape()[axis] - 1);
  const auto pixels = [&](double Interval::* end) {
    Ints indices;
    for (const Interval& coordinate : coordinates) {
      const double at = std::clamp(coordinate.*end, 0.0, last);
      indices.push_back(static_cast<int64_t>(mode == "floor"               ? std::floor(at)
                                             : mode == "ceil"              ? std::ceil(at)
                                             : mode == "round_prefer_ceil" ? std::floor(at + 0.5)
                                                                           : std::ceil(at - 0.5)));
    }
    return indices;
  };
  const auto take = [&](const Ints& indices) {
    if (indices == first_integers(x->shape()[axis])) return x;
    return taken(x, axis, exactly(Tensor::of_integers({DType::int64, {std::ssize(indices)}}, indices)));
  };
  const Ints low = pixels(&Interval::low);
  const Ints high = pixels(&Interval::high);
  return low == high ? take(low) : either(take(low), take(high));
}

/// The coordinate may be clamped in place of the taps, which reads the edge's neighbour with no weight. Where
/// both taps then fall on the last pixel, they may share its weight, and the parts are rounded.
void allow_for_edges(Taps& taps, const Interval& coordinate, int64_t extent) {
  if (coordinate.low < 0) taps.push_back({.index = 1});
  if (coordinate.high < static_cast<double>(extent - 1)) return;
  taps.push_back({.index = extent - 2});
  taps.push_back({.index = extent - 1, .error = unit});
}

std::vector<Taps> taps_along(const Call& call, const ResizedAxis& axis, const Coordinates& coordinates) {
  const bool excludes = call.flag("exclude_outside");
  const bool antialias = call.flag("antialias");
  const Filter filter{.cubic = call.text("mode") == "cubic",
                      .coefficient = call.real("cubic_coeff_a"),
                      .scale = antialias ? std::min(axis.scale(), 1.0) : 1,
                      .unit = unit};
  const auto extent = static_cast<double>(axis.extent);
  std::vector<Taps> all;
  for (const Interval& coordinate : coordinates) {
    Taps& taps = all.emplace_back();
    // Only a crop gets so far out, and there the extrapolation value stands.
    if (coordinate.high < -1 || coordinate.low > extent) continue;
    add_taps(taps, {std::max(coordinate.low, -1.0), std::min(coordinate.high, extent)}, filter);
    if (!filter.cubic && axis.size != axis.extent) allow_for_edges(taps, coordinate, axis.extent);
    if (excludes) drop_outside(taps, axis.extent);
    if (excludes || antialias) normalise(taps, unit);
    clamp_inside(taps, axis.extent);
  }
  return all;
}

Lazy interpolated_along(const Lazy& x, int64_t axis, std::vector<Taps> taps,
                        const Interpolator& interpolate) {
  Shape shape = x->shape();
  const int64_t extent = std::exchange(shape[axis], std::ssize(taps));
  const int64_t inner = strides_of(shape)[axis];
  return whole({DType::float64, shape}, {x}, [=, taps = std::move(taps)](Intervals& out, TileOperands in) {
    for (int64_t at = 0, start = 0; at < out.size(); start += extent * inner) {
      for (const Taps& line : taps) {
        for (int64_t i = 0; i < inner; ++i) out.set(at++, interpolate(line, *in[0], start + i, inner));
      }
    }
  });
}

/// The specification does not say how a fraction becomes an integer, nor what becomes of an overshoot.
Lazy to_integers(const Lazy& x, DType dtype, const Profile& profile) {
  const auto rounded = [&](simd::Unary way) { return convert(apply(way, x, x->dtype()), dtype, profile); };
  return either(rounded(simd::Unary::floor), rounded(simd::Unary::ceil));
}

Lazy interpolated(const Evaluation& x, const std::vector<ResizedAxis>& axes,
                  const std::vector<Coordinates>& coordinates) {
  std::vector<std::vector<Taps>> taps;
  double terms = 1;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    taps.push_back(taps_along(x, axes[axis], coordinates[axis]));
    const auto counts = [](const Tap& tap) { return tap.weight != 0 || tap.error != 0; };
    int64_t most = 1;
    for (const Taps& line : taps.back()) most = std::max(most, std::ranges::count_if(line, counts));
    terms *= static_cast<double>(most);
  }
  const DType working = is_float(x.dtype()) ? x.dtype() : DType::float32;
  const Interpolator interpolate(working, x.profile(), terms);
  // Those that shrink first, so that no intermediate is larger than need be.
  Ints order = first_integers(x.rank());
  std::ranges::stable_sort(order, {}, [&](int64_t axis) { return axes[axis].scale(); });
  Lazy y = convert(convert(x[0], working, x.profile()), DType::float64, x.profile());
  for (const int64_t axis : order) y = interpolated_along(y, axis, std::move(taps[axis]), interpolate);
  return is_float(x.dtype()) ? convert(y, x.dtype(), x.profile()) : to_integers(y, x.dtype(), x.profile());
}

Lazy extrapolated(const Evaluation& x, const Lazy& y, int64_t axis, const Coordinates& coordinates) {
  const auto last = static_cast<double>(x.shape()[axis] - 1);
  Shape shape(x.rank(), 1);
  shape[axis] = std::ssize(coordinates);
  const Lazy outside = whole({DType::boolean, shape}, {}, [=](Intervals& out, TileOperands) {
    for (int64_t i = 0; i < out.size(); ++i) {
      const Interval& at = coordinates[i];
      out.set(i, IntegerRange{at.high < 0 || at.low > last ? 1 : 0, at.low < 0 || at.high > last ? 1 : 0});
    }
  });
  return select(outside,
                convert(scalar(DType::float32, x.real("extrapolation_value")), x.dtype(), x.profile()), y);
}

Lazy resized(const Evaluation& x, const std::vector<ResizedAxis>& axes) {
  const Transformation transformation = transformation_of(x);
  std::vector<Coordinates> coordinates;
  for (const ResizedAxis& axis : axes) {
    Coordinates& line = coordinates.emplace_back();
    for (int64_t i = 0; i < axis.size; ++i)
      line.push_back(axis.is_kept() ? Interval::point(static_cast<double>(i))
                                    : source_coordinate(axis, transformation, i));
  }
  const bool is_nearest = x.text("mode") == "nearest";
  Lazy y = is_nearest ? x[0] : interpolated(x, axes, coordinates);
  for (int64_t axis = 0; is_nearest && axis < x.rank(); ++axis)
    y = nearest_along(y, axis, coordinates[axis], x.text("nearest_mode"));
  for (int64_t axis = 0; transformation == Transformation::tf_crop_and_resize && axis < x.rank(); ++axis)
    y = extrapolated(x, y, axis, coordinates[axis]);
  return y;
}

// Where a scale times an extent is not whole, the text's formulas take the result's extent for the resized
// length, and the standard's own tests take the fraction. Both are allowed.
Lazies resize_reference(const Evaluation& x) {
  const std::vector<ResizedAxis> literal = resized_axes(x);
  std::vector<ResizedAxis> fractional = literal;
  const Transformation transformation = transformation_of(x);
  bool differs = false;
  for (ResizedAxis& axis : fractional) {
    const bool uses_length = transformation == Transformation::align_corners ||
                             transformation == Transformation::tf_crop_and_resize;
    if (uses_length) axis.length = static_cast<double>(axis.extent) * axis.numerator / axis.denominator;
    differs = differs || axis.length != static_cast<double>(axis.size);
  }
  return differs ? either(resized(x, literal), resized(x, fractional)) : resized(x, literal);
}

Types resize_type(const Call& call) {
  require_choice(call, "mode", {"nearest", "linear", "cubic"});
  require_choice(call, "nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
  require(std::isfinite(call.real("cubic_coeff_a")), "'cubic_coeff_a' must be finite");
  if (call.dtype() == DType::boolean && call.text("mode") != "nearest")
    fail<NoReference>("Resize does not define interpolation between bools");
  TensorType type{call.dtype(), {}};
  for (const ResizedAxis& axis : resized_axes(call)) type.shape.push_back(axis.size);
  return type;
}

}  // namespace

std::vector<Operator> resize() {
  return {
      {.name = "Resize",
       .draw = draw_resize,
       .domain = [](const Call& call, size_t operand,
                    const Domain& result) { return operand == 0 ? keeps_values(call, 0, result) : Domain{}; },
       .infer = resize_type,
       .reference = resize_reference}};
}

}  // namespace opsmith::families
