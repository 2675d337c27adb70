#pragma once

#include "ops/window_draw.h"

// What Conv shares with its deformable and quantised forms. `filter` is the position of that operand; the
// image comes first.

namespace opsmith {

struct DrawnConvolution {
  Shape image;
  Shape filter;
  Window window;
};

/// Settles an attribute that divides `channels`: often 1, sometimes all.
int64_t draw_divisor(Draw& draw, std::string_view name, int64_t channels);
/// Settles `group`, and makes the channels of a drawn image a multiple of it.
int64_t draw_groups(Draw& draw, Shape& image);
int64_t draw_maps_per_group(Draw& draw, int64_t groups);
/// Settles the image, the filter, `group` and the window.
DrawnConvolution draw_convolution(Draw& draw, size_t filter = 1, double share = 1);

/// An attribute that must divide `channels`.
int64_t dividing(const Call& call, std::string_view name, int64_t channels);
Window convolution_window(const Call& call, size_t filter = 1);
Window conv_transpose_window(const Call& call);
/// Checks the image, the filter and the attributes, and gives the result's shape.
Shape convolution_shape(const Call& call, size_t filter = 1);
/// If the operand is there, it must hold one value for each of `channels`.
void require_bias(const Call& call, size_t operand, int64_t channels);

/// [N, C, spatial...] as [group, N, spatial..., C / group], where a window's elements lie close together.
Lazy channels_last(const Lazy& x, int64_t groups);
/// The sums over `patches` [group, N, places..., taps..., C / group] times `filter` [M, C / group, taps...],
/// plus the bias if it is not null, in the shape of the call's result.
Lazy convolve(const Evaluation& call, const Lazy& patches, const Lazy& filter, const Lazy& bias);

}  // namespace opsmith
