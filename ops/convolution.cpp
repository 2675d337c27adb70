#include "ops/convolution.h"

#include <algorithm>

#include "numerics/movement.h"
#include "numerics/products.h"
#include "numerics/sums.h"
#include "ops/rules.h"

namespace opsmith {

int64_t draw_divisor(Draw& draw, std::string_view name, int64_t channels) {
  Ints divisors{1};
  for (int64_t divisor = 2; divisor <= std::min<int64_t>(channels, 64); ++divisor) {
    if (channels % divisor == 0) divisors.push_back(divisor);
  }
  Choices& choices = draw.choices();
  const int64_t proposed = choices.chance(0.5) ? 1 : choices.chance(0.3) ? channels : choices.pick(divisors);
  const int64_t divisor = draw.integer(name, std::max<int64_t>(proposed, 1));
  require(divisor >= 1 && divisor <= max_elements, "'{}' must be 1 to {}, not {}", name, max_elements,
          divisor);
  return divisor;
}

int64_t draw_groups(Draw& draw, Shape& image) {
  const int64_t groups = draw_divisor(draw, "group", image[1]);
  if (draw.wished_shape(0) == nullptr) image[1] = std::max<int64_t>(image[1] / groups, 1) * groups;
  return groups;
}

int64_t draw_maps_per_group(Draw& draw, int64_t groups) {
  if (groups > 1 && draw.choices().chance(0.4)) return 1;
  const int64_t maps = draw.choices().chance(0.2) ? draw.choices().pick({8, 16, 32}) : draw.extent(20);
  return std::max<int64_t>(maps / groups, draw.choices().between(1, 2));
}

DrawnConvolution draw_convolution(Draw& draw, size_t filter, double share) {
  Shape image = draw_image(draw, share, filter);
  WindowLimits limits{.image = spatial(image), .image_may_grow = draw.wished_shape(0) == nullptr};
  int64_t groups = 1;
  if (const Shape* given = draw.wished_shape(filter)) {
    require(given->size() == image.size(), "the filter {} must have the rank of the image {}", *given, image);
    limits.kernel = spatial(*given);
    draw.integer("group", std::max<int64_t>(image[1] / std::max<int64_t>((*given)[1], 1), 1));
  } else {
    groups = draw_groups(draw, image);
  }
  const Window window = draw_window(draw, limits);
  const int64_t maps = groups * draw_maps_per_group(draw, groups);
  return {draw.operand_shaped(0, joined({image[0], image[1]}, each(window, &WindowAxis::extent))),
          draw.operand_shaped(filter, joined({maps, image[1] / groups}, each(window, &WindowAxis::taps))),
          window};
}

Window convolution_window(const Call& call, size_t filter) {
  require_rank(call, 0, 3);
  require_rank(call, filter, call.rank(), call.rank());
  return sliding_window(call, spatial(call.shape()), spatial(call.shape(filter)));
}

int64_t dividing(const Call& call, std::string_view name, int64_t channels) {
  const int64_t groups = call.integer(name);
  require(groups >= 1 && channels % groups == 0, "{}={} does not divide {} channel(s)", name, groups,
          channels);
  return groups;
}

Window conv_transpose_window(const Call& call) {
  Window window = transposed_window(call, spatial(call.shape()), spatial(call.shape(1)));
  const std::string mode = auto_pad(call);
  const Ints extra = spatial_attribute(call, "output_padding", window.size(), 0);
  const Ints shape = spatial_attribute(call, "output_shape", window.size(), 1);
  for (size_t i = 0; i < window.size(); ++i) {
    WindowAxis& axis = window[i];
    require(extra[i] < std::max(axis.stride, axis.dilation),
            "each of 'output_padding' {} must be less than the stride or the dilation", extra);
    axis.extent += extra[i];
    if (call.has("output_shape") || mode.starts_with("SAME")) {
      axis.extent = call.has("output_shape") ? shape[i] : axis.count * axis.stride;
      if (!call.has("output_shape")) require_defined_same(axis);
      const int64_t total = std::max<int64_t>(axis.covered() + extra[i] - axis.extent, 0);
      axis.before = mode == "SAME_UPPER" ? total / 2 : total - (total / 2);
    }
    require(axis.extent > 0, "'pads' leave nothing of axis {}", i + 2);
  }
  return window;
}

Shape convolution_shape(const Call& call, size_t filter) {
  const Window window = convolution_window(call, filter);
  const Shape& weights = call.shape(filter);
  const int64_t groups = dividing(call, "group", call.shape()[1]);
  dividing(call, "group", weights[0]);
  require(weights[1] == call.shape()[1] / groups,
          "the filter {} takes {} channel(s), but each of {} group(s) of the image {} has {}", weights,
          weights[1], groups, call.shape(), call.shape()[1] / groups);
  return joined({call.shape()[0], weights[0]}, each(window, &WindowAxis::count));
}

void require_bias(const Call& call, size_t operand, int64_t channels) {
  if (!call.has(operand)) return;
  require(call.shape(operand) == Shape{channels}, "the bias must have shape [{}], not {}", channels,
          call.shape(operand));
}

Lazy channels_last(const Lazy& x, int64_t groups) {
  const Shape& shape = x->shape();
  const Shape image = spatial(shape);
  const int64_t channels = shape[1] / groups;
  const Lazy moved =
      transposed(reshaped(x, {shape[0], groups, channels, element_count(image)}), {1, 0, 3, 2});
  return reshaped(moved, joined(joined({groups, shape[0]}, image), {channels}));
}

Lazy convolve(const Evaluation& call, const Lazy& patches, const Lazy& filter, const Lazy& bias) {
  const Shape& shape = call.result().shape;
  const int64_t groups = patches->shape()[0];
  const int64_t maps = shape[1] / groups;
  const int64_t places = element_count(spatial(shape));
  const int64_t channels = filter->shape()[1];
  const int64_t taps = element_count(spatial(filter->shape()));

  const Lazy rows = reshaped(patches, {groups, shape[0] * places, taps * channels});
  const Lazy columns = reshaped(transposed(reshaped(filter, {groups, maps, channels, taps}), {0, 3, 2, 1}),
                                {groups, taps * channels, maps});
  const Lazy product = matrix_product(rows, columns, call.profile(), Zeros::may_be_skipped);
  Lazy y = reshaped(transposed(reshaped(product, {groups, shape[0], places, maps}), {1, 0, 3, 2}), shape);
  if (!bias) return y;
  // The bias is a term of the sum under every profile: accumulators often start from it.
  Profile one_sum = call.profile();
  one_sum.reassociates = true;
  return sum({{y}, {reshaped(bias, joined({shape[1]}, Shape(shape.size() - 2, 1)))}}, one_sum);
}

}  // namespace opsmith
