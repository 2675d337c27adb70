#pragma once

#include "ops/operator.h"

// The geometry of a window that slides over the spatial axes of [N, C, spatial...], for convolutions and
// pooling.

namespace opsmith {

struct WindowAxis {
  int64_t extent = 0;  ///< Of the image.
  int64_t taps = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;  ///< Padding.
  int64_t after = 0;
  int64_t count = 0;  ///< How many places the window takes.

  int64_t span() const { return ((taps - 1) * dilation) + 1; }
  /// From the first tap at the first place to the last at the last.
  int64_t covered() const { return ((count - 1) * stride) + span(); }
  /// How far the window can slide within the padded image.
  int64_t slack() const { return before + extent + after - span(); }
  /// The image coordinate under a tap.
  int64_t coordinate(int64_t place, int64_t tap) const {
    return (place * stride) + (tap * dilation) - before;
  }
};
using Window = std::vector<WindowAxis>;

/// Whether rounding the count of places up would start a window beyond the image.
bool overshoots(const WindowAxis& axis);
/// Throws NoReference if `auto_pad=SAME_*` comes to a negative padding: some take that as none, others crop.
void require_defined_same(const WindowAxis& axis);
/// One member of each axis.
Shape each(const Window& window, int64_t WindowAxis::* member);
/// What follows the batch and channel axes.
Shape spatial(const Shape& shape);
Shape joined(Shape front, const Shape& back);

/// Requires `count` values, none below `lowest`.
void check_list(const Ints& list, std::string_view name, size_t count, int64_t lowest);
/// Such an attribute; `lowest` is also its default.
Ints spatial_attribute(const Call& call, std::string_view name, size_t count, int64_t lowest);
/// `auto_pad`, checked; NOTSET where the operator lacks it.
std::string auto_pad(const Call& call);
/// From `strides`, `dilations` and `pads`; the caller sets each `extent` and `count`.
Window unplaced_window(const Call& call, const Shape& kernel);
/// The same over an image, with `auto_pad` and `ceil_mode`.
Window sliding_window(const Call& call, const Shape& image, const Shape& kernel);
/// The other way round: the image is what `counts` places cover, less `pads`.
Window transposed_window(const Call& call, const Shape& counts, const Shape& kernel);

/// Replaces x's spatial axes, which start at `first_axis`, with the window's places and then its taps.
Lazy patches(const Lazy& x, int64_t first_axis, const Window& window, const Lazy& padding);
/// The other way round: x has an element for each place. The result has, for each pixel and then each tap,
/// the element of the place that puts this tap on this pixel, or zero.
Lazy transposed_patches(const Lazy& x, int64_t first_axis, const Window& window);

}  // namespace opsmith
