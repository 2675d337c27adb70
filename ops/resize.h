#pragma once

#include <vector>

#include "ops/operator.h"

// What Resize's operands and attributes ask of each axis, and how to draw them.

namespace opsmith {

enum class Transformation : uint8_t {
  half_pixel,
  pytorch_half_pixel,
  align_corners,
  asymmetric,
  tf_crop_and_resize,
  half_pixel_symmetric,
};

struct ResizedAxis {
  int64_t extent = 0;
  int64_t size = 0;   ///< The result's extent.
  double length = 0;  ///< `length_resized` in the specification's formulas.
  // The scale, kept as a fraction because sizes give one that no float holds.
  double numerator = 1;
  double denominator = 1;
  // The region of interest.
  double start = 0;
  double end = 1;

  double scale() const { return numerator / denominator; }
  bool is_kept() const { return numerator == denominator && start == 0 && end == 1; }
};

/// These check what they read.
Transformation transformation_of(const Call& call);
std::vector<ResizedAxis> resized_axes(const Call& call);

void draw_resize(Draw& draw);

}  // namespace opsmith
