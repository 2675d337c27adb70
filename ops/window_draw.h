#pragma once

#include <optional>

#include "ops/window.h"

// Drawing windows that fit their images.

namespace opsmith {

/// What a drawn window must fit.
struct WindowLimits {
  Shape image;
  bool image_may_grow = false;
  std::optional<Shape> kernel;
  /// Every window must hold a pixel, and `ceil_mode` is drawn.
  bool pools = false;
};

/// The user's shape for the first operand, else an image with as many axes as the other wishes imply.
Shape draw_image(Draw& draw, double share = 1, size_t filter = SIZE_MAX);
/// Settles whichever of the window's attributes the operator has. Gives `count` only for explicit padding
/// without `ceil_mode`.
Window draw_window(Draw& draw, const WindowLimits& limits);
/// The other way round, from the count of places along each axis, with a stride no longer than the window if
/// it must be `gapless`. Settles `strides` and `dilations`, and gives the image that the places cover.
Window draw_transposed_window(Draw& draw, const Shape& counts, const std::optional<Shape>& kernel,
                              bool gapless = false);
/// Settles `pads`, which take from such an image.
void draw_cropping(Draw& draw, Window& window);
/// Settles a list whose lowest value is its default, and at times leaves it out if all are that.
Ints draw_list(Draw& draw, std::string_view name, Ints proposed, int64_t lowest);
std::optional<Ints> wished_list(const Draw& draw, std::string_view name);

}  // namespace opsmith
