#include <algorithm>

#include "numerics/conversion.h"
#include "numerics/elementwise.h"
#include "numerics/leaf.h"
#include "numerics/movement.h"
#include "numerics/sums.h"
#include "ops/convolution.h"
#include "ops/rules.h"
#include "ops/sampling.h"

namespace opsmith::families {
namespace {

Lazy optional(const Evaluation& x, size_t operand) { return x.has(operand) ? x[operand] : nullptr; }

int64_t filter_terms(const Call& call) { return element_count(std::span(call.shape(1)).subspan(1)); }

void draw_conv(Draw& draw) {
  const int64_t maps = draw_convolution(draw).filter[0];
  if (draw.includes(2)) draw.operand_shaped(2, {maps});
}

Types conv_type(const Call& call) {
  const Shape shape = convolution_shape(call);
  require_bias(call, 2, shape[1]);
  return TensorType{call.dtype(), shape};
}

Lazies conv(const Evaluation& x) {
  const Lazy image = channels_last(x[0], x.integer("group"));
  return convolve(x, patches(image, 2, convolution_window(x), scalar(x.dtype(), 0)), x[1], optional(x, 2));
}

void draw_conv_transpose(Draw& draw) {
  Choices& choices = draw.choices();
  Shape image = draw_image(draw, 0.2, 1);
  const Shape* const filter = draw.wished_shape(1);
  require(filter == nullptr || filter->size() == image.size(),
          "the filter must have the rank of the image {}", image);
  const int64_t groups = draw_groups(draw, image);
  draw.operand_shaped(0, image);

  const bool is_explicit = draw.wished("pads") || draw.wished("output_padding") || choices.chance(0.7);
  const std::string mode =
      draw.text("auto_pad", is_explicit ? "NOTSET" : choices.pick({"VALID", "SAME_UPPER", "SAME_LOWER"}));
  const bool same = mode.starts_with("SAME");
  Window window = draw_transposed_window(draw, spatial(image),
                                         filter ? std::optional(spatial(*filter)) : std::nullopt, same);
  // With SAME, the text leaves output_padding out of the result's size and shape inference adds it.
  Ints extra;
  for (const WindowAxis& axis : window) extra.push_back(same ? 0 : choices.between(0, axis.stride - 1));
  if (choices.chance(0.5)) std::ranges::fill(extra, 0);
  extra = draw_list(draw, "output_padding", extra, 0);
  if (draw.sets("output_shape", draw.wished("pads") || mode == "VALID" ? 0 : 0.2)) {
    Ints shape;
    for (const WindowAxis& axis : window) {
      const int64_t cropped = axis.extent + extra[shape.size()] - choices.between(0, axis.span() - 1);
      shape.push_back(same ? axis.count * axis.stride : cropped);
    }
    draw.integers("output_shape", shape);
  } else if (mode == "NOTSET") {
    draw_cropping(draw, window);
  }
  const Shape weights = draw.operand_shaped(
      1, joined({image[1], draw_maps_per_group(draw, groups)}, each(window, &WindowAxis::taps)));
  if (draw.includes(2)) draw.operand_shaped(2, {weights[1] * groups});
}

Types conv_transpose_type(const Call& call) {
  require_rank(call, 0, 3);
  require_rank(call, 1, call.rank(), call.rank());
  const int64_t channels = call.shape()[1];
  require(call.shape(1)[0] == channels, "the filter {} must start with the image's {} channel(s)",
          call.shape(1), channels);
  const Shape maps{dividing(call, "group", channels), call.shape(1)[1]};
  validate(maps);
  require_bias(call, 2, element_count(maps));
  return TensorType{call.dtype(), joined({call.shape()[0], element_count(maps)},
                                         each(conv_transpose_window(call), &WindowAxis::extent))};
}

Lazies conv_transpose(const Evaluation& x) {
  const int64_t groups = x.integer("group");
  const int64_t channels = x.shape()[1] / groups;
  const int64_t maps = x.shape(1)[1];
  const int64_t taps = element_count(spatial(x.shape(1)));
  const Lazy filter = transposed(reshaped(x[1], {groups, channels, maps, taps}), {0, 2, 1, 3});
  return convolve(x, transposed_patches(channels_last(x[0], groups), 2, conv_transpose_window(x)),
                  reshaped(filter, {groups * maps, channels, taps}), optional(x, 2));
}

void draw_deform_conv(Draw& draw) {
  const auto [image, filter, window] = draw_convolution(draw, 1, 0.15);
  const int64_t taps = element_count(spatial(filter));
  const int64_t rank = std::ssize(window);
  const Shape* const offsets = draw.wished_shape(2);
  const int64_t groups = offsets && offsets->size() > 1
                             ? draw.integer("offset_group", (*offsets)[1] / (taps * rank))
                             : draw_divisor(draw, "offset_group", image[1]);
  const Shape places = each(window, &WindowAxis::count);
  draw.operand_shaped(2, joined({image[0], groups * taps * rank}, places));
  if (draw.includes(3)) draw.operand_shaped(3, {filter[0]});
  if (draw.includes(4)) draw.operand_shaped(4, joined({image[0], groups * taps}, places));
}

Types deform_conv_type(const Call& call) {
  const Shape shape = convolution_shape(call);
  const Shape samples = joined({dividing(call, "offset_group", call.shape()[1])}, spatial(call.shape(1)));
  validate(samples);
  Shape expected = joined({shape[0], element_count(samples)}, spatial(shape));
  if (call.has(4))
    require(call.shape(4) == expected, "the mask must have shape {}, not {}", expected, call.shape(4));
  expected[1] *= call.rank() - 2;
  require(call.shape(2) == expected, "the offsets must have shape {}, not {}", expected, call.shape(2));
  require_bias(call, 3, shape[1]);
  return TensorType{call.dtype(), shape};
}

/// Points count taps first, then places.
Locator offset_taps(const Window& window, double unit) {
  const Ints tap_strides = strides_of(each(window, &WindowAxis::taps));
  const Ints place_strides = strides_of(each(window, &WindowAxis::count));
  return [=, places = element_count(each(window, &WindowAxis::count))](Taps& taps, int64_t point, int64_t i,
                                                                       const Interval& offset) {
    const WindowAxis& axis = window[i];
    const auto base = static_cast<double>(
        axis.coordinate(point / place_strides[i] % axis.count, point / places / tap_strides[i] % axis.taps));
    const auto extent = static_cast<double>(axis.extent);
    const double size = extent + static_cast<double>(axis.covered());
    if (offset.may_be_nan || !(offset.high - offset.low < 2)) return false;
    if (base + offset.high < -2 || base + offset.low > extent + 1) return true;
    const bool exact = offset.is_point() && is_coarse(offset.low, 2 * size, unit);
    add_taps(taps, widened({base + offset.low, base + offset.high}, exact ? 0 : 2 * unit * size),
             {.unit = unit});
    drop_outside(taps, axis.extent);
    return true;
  };
}

Lazies deform_conv(const Evaluation& x) {
  const Window window = convolution_window(x);
  const int64_t batch = x.shape()[0];
  const int64_t channels = x.shape()[1];
  const int64_t images = batch * x.integer("offset_group");
  const int64_t taps = element_count(spatial(x.shape(1)));
  const int64_t places = element_count(spatial(x.result().shape));
  const int64_t rank = std::ssize(window);

  const Lazy offsets = transposed(reshaped(x[2], {images, taps, rank, places}), {0, 1, 3, 2});
  Lazy samples = sampled(reshaped(x[0], joined({images, batch * channels / images}, spatial(x.shape()))),
                         reshaped(offsets, {images, taps * places, rank}),
                         offset_taps(window, coordinate_unit(x.dtype())), x.profile());
  samples = convert(samples, x.dtype(), x.profile());
  if (x.has(4)) samples = multiply(samples, reshaped(x[4], {images, 1, taps * places}), x.profile());
  const int64_t groups = x.integer("group");
  return convolve(
      x, transposed(reshaped(samples, {batch, groups, channels / groups, taps, places}), {1, 0, 4, 3, 2}),
      x[1], optional(x, 3));
}

/// Extents with this product.
Shape draw_factors(Choices& choices, int64_t product, size_t count) {
  Shape factors;
  while (factors.size() + 1 < count) {
    int64_t factor = choices.between(1, 7);
    while (product % factor != 0) --factor;
    factors.push_back(factor);
    product /= factor;
  }
  factors.push_back(product);
  return factors;
}

void draw_col2im(Draw& draw) {
  Choices& choices = draw.choices();
  DTypes numbers = draw.signature().operand(0)->dtypes;
  std::erase(numbers, DType::boolean);
  draw.dtype(0, numbers);
  Shape planes{choices.between(1, 3), draw.extent(6)};
  Shape counts =
      draw.shape({.min_rank = 2, .max_rank = choices.pick({2, 3}), .may_be_empty = false, .share = 0.02});
  std::optional<Shape> block = wished_list(draw, "block_shape");
  const std::optional<Shape> image = wished_list(draw, "image_shape");
  if (block || image) counts.resize((block ? block : image)->size(), 2);
  if (const Shape* given = draw.wished_shape(0)) {
    require(given->size() == 3, "the input must have shape [N, C * block, L], not {}", *given);
    counts = draw_factors(choices, (*given)[2], counts.size());
    if (!block) block = draw_factors(choices, (*given)[1], counts.size() + 1);
    block->resize(counts.size());
  }
  Window window = image ? draw_window(draw, {.image = *image, .kernel = block})
                        : draw_transposed_window(draw, counts, block);
  if (!image) {
    draw_cropping(draw, window);
    for (WindowAxis& axis : window) axis.extent += choices.between(0, axis.stride - 1);
  }
  draw.integers("image_shape", each(window, &WindowAxis::extent));
  planes[1] *= element_count(draw.integers("block_shape", each(window, &WindowAxis::taps)));
  draw.operand_shaped(0, joined(planes, {element_count(each(window, &WindowAxis::count))}));
}

Window col2im_window(const Call& call) {
  return sliding_window(call, call.integers("image_shape"), call.integers("block_shape"));
}

Types col2im_type(const Call& call) {
  require_rank(call, 0, 3, 3);
  for (const size_t operand : {1, 2}) require_rank(call, operand, 1, 1);
  validate(call.integers("image_shape"));
  validate(call.integers("block_shape"));
  const Window window = col2im_window(call);
  const int64_t taps = element_count(each(window, &WindowAxis::taps));
  const int64_t blocks = element_count(each(window, &WindowAxis::count));
  const Shape& shape = call.shape();
  require(shape[1] % taps == 0 && shape[2] == blocks, "the input must have shape [N, C * {}, {}], not {}",
          taps, blocks, shape);
  if (call.dtype() == DType::boolean) fail<NoReference>("Col2Im does not define a sum of bools");
  return TensorType{call.dtype(), joined({shape[0], shape[1] / taps}, each(window, &WindowAxis::extent))};
}

Lazies col2im(const Evaluation& x) {
  const Window window = col2im_window(x);
  const Shape& shape = x.result().shape;
  const int64_t planes = shape[0] * shape[1];
  const int64_t pixels = element_count(spatial(shape));
  const int64_t taps = x.shape()[1] / shape[1];
  const Lazy columns = reshaped(x[0], joined({planes, taps}, each(window, &WindowAxis::count)));
  // Of [plane, column, pixel, tap], each column belongs to its own tap.
  const Lazy terms = view(transposed_patches(columns, 2, window), {planes, taps, pixels},
                          {taps * pixels * taps, (pixels * taps) + 1, taps});
  return reshaped(reduce_sum(terms, {1}, x.profile()), shape);
}

}  // namespace

std::vector<Operator> convolutions() {
  return {
      {.name = "Conv",
       .draw = draw_conv,
       .domain = keeps_sign,
       .infer = conv_type,
       .reference = conv,
       .terms = filter_terms},
      {.name = "ConvTranspose",
       .draw = draw_conv_transpose,
       .domain = keeps_sign,
       .infer = conv_transpose_type,
       .reference = conv_transpose,
       .terms =
           [](const Call& call) {
             return call.shape()[1] / call.integer("group") * element_count(spatial(call.shape(1)));
           }},
      {.name = "DeformConv",
       .draw = draw_deform_conv,
       .infer = deform_conv_type,
       .reference = deform_conv,
       .terms = filter_terms},
      {.name = "Col2Im",
       .draw = draw_col2im,
       .infer = col2im_type,
       .reference = col2im,
       .terms = [](const Call& call) { return element_count(call.integers("block_shape")); }},
  };
}

}  // namespace opsmith::families
