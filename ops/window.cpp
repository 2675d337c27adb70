#include "ops/window.h"

#include <algorithm>

#include "numerics/leaf.h"
#include "numerics/movement.h"

namespace opsmith {
namespace {

/// Of any attribute of a window, so that the product of two cannot overflow.
constexpr int64_t largest_attribute = int64_t{1} << 22;

void check_list(const Ints& list, std::string_view name, size_t count, int64_t lowest) {
  require(list.size() == count, "'{}' must have {} value(s), not {}", name, count, list);
  for (const int64_t value : list) {
    require(value >= lowest && value <= largest_attribute, "each of '{}' must be {} to {}, not {}", name,
            lowest, largest_attribute, list);
  }
}

int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

void pad_to_same(WindowAxis& axis, bool upper) {
  axis.count = divide_up(axis.extent, axis.stride);
  const int64_t total = std::max<int64_t>(0, ((axis.count - 1) * axis.stride) + axis.span() - axis.extent);
  axis.before = upper ? total / 2 : total - (total / 2);
  axis.after = total - axis.before;
}

int64_t slack(const WindowAxis& axis) { return axis.before + axis.extent + axis.after - axis.span(); }

/// Whether rounding the count up would start a window beyond the image.
bool overshoots(const WindowAxis& axis) {
  return axis.coordinate(divide_up(slack(axis), axis.stride), 0) >= axis.extent;
}

/// `stride` - 1 zeros after each element along an axis.
Lazy spread(const Lazy& x, int64_t axis, int64_t stride) {
  if (stride == 1) return x;
  Shape shape = x->shape();
  shape.insert(shape.begin() + axis + 1, 1);
  const Lazy gaps = padded(reshaped(x, shape), axis + 1, 0, stride - 1, scalar(x->dtype(), 0));
  shape = x->shape();
  shape[axis] *= stride;
  return reshaped(gaps, shape);
}

/// `reversed` numbers the taps from the window's far end.
Lazy slide(Lazy x, int64_t first_axis, const Window& window, const Lazy& padding, bool reversed) {
  const auto rank = std::ssize(window);
  for (int64_t i = 0; i < rank; ++i) {
    const WindowAxis& axis = window[i];
    const int64_t end = axis.coordinate(axis.count - 1, axis.taps - 1) + 1;
    x = padded(x, first_axis + i, axis.before, end - x->shape()[first_axis + i], padding);
  }
  Shape shape = x->shape();
  Ints strides = strides_of(shape);
  int64_t offset = 0;
  for (int64_t i = 0; i < rank; ++i) {
    const int64_t step = strides[first_axis + i] * window[i].dilation;
    shape[first_axis + i] = window[i].count;
    strides[first_axis + i] *= window[i].stride;
    shape.insert(shape.begin() + first_axis + rank + i, window[i].taps);
    strides.insert(strides.begin() + first_axis + rank + i, reversed ? -step : step);
    if (reversed) offset += (window[i].taps - 1) * step;
  }
  validate(shape);
  if (element_count(shape) > 2 * x->size()) {
    x = view(x, x->shape(), strides_of(x->shape()));  // Our own, since x may have other readers.
    x->store_when_read();
  }
  return view(x, shape, strides, offset);
}

std::optional<Ints> wished_list(const Draw& draw, std::string_view name) {
  if (draw.wished(name) == nullptr) return std::nullopt;
  return std::get<Ints>(convert(*draw.wished(name), AttributeKind::integers));
}

int64_t draw_spatial_rank(Draw& draw, size_t filter) {
  if (const Shape* shape = draw.wished_shape(filter)) return std::ssize(*shape) - 2;
  for (const char* name : {"kernel_shape", "strides", "dilations", "output_padding"}) {
    if (const auto list = wished_list(draw, name)) return std::ssize(*list);
  }
  if (const auto pads = wished_list(draw, "pads")) return std::ssize(*pads) / 2;
  return draw.choices().pick({1, 2, 2, 2, 3});
}

/// A value for each axis; often the same one, which is what fast paths look for.
Ints draw_each(Choices& choices, size_t count, std::initializer_list<int64_t> options) {
  Ints values(count, choices.pick(options));
  if (choices.chance(0.5)) std::ranges::generate(values, [&] { return choices.pick(options); });
  return values;
}

void draw_taps(Draw& draw, const WindowLimits& limits, Window& window) {
  const size_t rank = window.size();
  std::optional<Shape> given = limits.kernel ? limits.kernel : wished_list(draw, "kernel_shape");
  Shape kernel = given.value_or(draw_each(draw.choices(), rank, {1, 2, 2, 3, 3, 3, 4, 5, rank < 3 ? 7 : 1}));
  check_list(kernel, "kernel_shape", rank, 1);
  Ints dilations = draw_each(draw.choices(), rank, {1, 1, 1, 1, 2, 2, 3});
  for (size_t i = 0; i < rank; ++i) {
    const int64_t reach = std::max<int64_t>(window[i].extent - 1, 1);
    dilations[i] =
        std::clamp<int64_t>(reach / std::max<int64_t>(given ? kernel[i] - 1 : 1, 1), 1, dilations[i]);
  }
  dilations = draw_list(draw, "dilations", dilations, 1);
  for (size_t i = 0; i < rank; ++i) {
    // A little more than fits, at times: the padding or the image then grows.
    const bool may_exceed = limits.image_may_grow && draw.choices().chance(0.3);
    const int64_t fitting = (std::max<int64_t>(window[i].extent - 1, 0) / dilations[i]) + 1;
    window[i].taps = given ? kernel[i] : std::min(kernel[i], fitting + (may_exceed ? 1 : 0));
    window[i].dilation = dilations[i];
  }
  if (draw.sets("kernel_shape", limits.pools ? 1 : 0.5))
    draw.integers("kernel_shape", each(window, &WindowAxis::taps));
}

void draw_pads(Draw& draw, const WindowLimits& limits, Window& window) {
  Choices& choices = draw.choices();
  const size_t rank = window.size();
  const uint64_t form = choices.below(4);
  Ints pads(2 * rank);
  for (size_t i = 0; i < rank; ++i) {
    const WindowAxis& axis = window[i];
    const int64_t most = limits.pools ? axis.taps - 1 : axis.taps + 1;
    for (int64_t* pad : {&pads[i], &pads[rank + i]})
      *pad = form == 0 ? 0 : form == 1 ? std::min(most, axis.span() / 2) : choices.between(0, most);
    const int64_t missing = axis.span() - (pads[i] + axis.extent + pads[rank + i]);
    if (missing <= 0 || limits.image_may_grow) continue;
    pads[i] = (axis.span() - axis.extent) / 2;
    pads[rank + i] = axis.span() - axis.extent - pads[i];
  }
  pads = draw_list(draw, "pads", pads, 0);
  for (size_t i = 0; i < rank; ++i) std::tie(window[i].before, window[i].after) = {pads[i], pads[rank + i]};
}

}  // namespace

Shape each(const Window& window, int64_t WindowAxis::* member) {
  Shape values;
  for (const WindowAxis& axis : window) values.push_back(axis.*member);
  return values;
}

Shape spatial(const Shape& shape) { return {shape.begin() + 2, shape.end()}; }

Shape joined(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Ints spatial_attribute(const Call& call, std::string_view name, size_t count, int64_t lowest) {
  Ints list = call.integers(name, Ints(count, lowest));
  check_list(list, name, count, lowest);
  return list;
}

std::string auto_pad(const Call& call) {
  std::string mode = call.has("auto_pad") ? call.text("auto_pad") : "NOTSET";
  require(mode == "NOTSET" || mode == "VALID" || mode == "SAME_UPPER" || mode == "SAME_LOWER",
          "'auto_pad' must be NOTSET, VALID, SAME_UPPER or SAME_LOWER, not '{}'", mode);
  require(mode == "NOTSET" || !call.has("pads"), "'pads' cannot be given with auto_pad={}", mode);
  return mode;
}

Window unplaced_window(const Call& call, const Shape& kernel) {
  const size_t rank = kernel.size();
  require(2 * rank + 3 <= max_rank, "{} spatial axes are more than opsmith takes", rank);
  check_list(kernel, "kernel_shape", rank, 1);
  const Ints written = call.integers("kernel_shape", kernel);
  require(written == kernel, "'kernel_shape' is {} but the filter's is {}", written, kernel);
  const Ints strides = spatial_attribute(call, "strides", rank, 1);
  const Ints dilations = spatial_attribute(call, "dilations", rank, 1);
  const Ints pads = spatial_attribute(call, "pads", 2 * rank, 0);
  Window window;
  for (size_t i = 0; i < rank; ++i) {
    window.push_back({.taps = kernel[i],
                      .stride = strides[i],
                      .dilation = dilations[i],
                      .before = pads[i],
                      .after = pads[rank + i]});
  }
  return window;
}

Window sliding_window(const Call& call, const Shape& image, const Shape& kernel) {
  require(kernel.size() == image.size(), "the kernel {} must have as many axes as the image {}", kernel,
          image);
  const std::string mode = auto_pad(call);
  // Under auto_pad, the specification's formulas give one count whatever ceil_mode is.
  const bool rounds_up = mode == "NOTSET" && call.flag("ceil_mode");
  Window window = unplaced_window(call, kernel);
  Shape covered;
  for (size_t i = 0; i < window.size(); ++i) {
    WindowAxis& axis = window[i];
    axis.extent = image[i];
    if (mode.starts_with("SAME")) {
      pad_to_same(axis, mode == "SAME_UPPER");
    } else {
      require(slack(axis) > (rounds_up ? -axis.stride : -1),
              "the window spans {} along axis {}, but the padded image has only {}", axis.span(), i + 2,
              slack(axis) + axis.span());
      axis.count = rounds_up ? divide_up(slack(axis), axis.stride) + (overshoots(axis) ? 0 : 1)
                             : (slack(axis) / axis.stride) + 1;
    }
    covered.push_back(axis.before + axis.extent + axis.after);
  }
  validate(covered);
  return window;
}

Lazy patches(const Lazy& x, int64_t first_axis, const Window& window, const Lazy& padding) {
  return slide(x, first_axis, window, padding, false);
}

Lazy transposed_patches(const Lazy& x, int64_t first_axis, const Window& window) {
  Lazy sparse = x;
  Window gather;
  for (const WindowAxis& axis : window) {
    sparse = spread(sparse, first_axis + std::ssize(gather), axis.stride);
    gather.push_back({.taps = axis.taps,
                      .dilation = axis.dilation,
                      .before = axis.span() - 1 - axis.before,
                      .count = axis.extent});
  }
  return slide(sparse, first_axis, gather, scalar(x->dtype(), 0), true);
}

Ints draw_list(Draw& draw, std::string_view name, Ints proposed, int64_t usual) {
  const size_t count = proposed.size();
  const bool is_usual = std::ranges::count(proposed, usual) == std::ssize(proposed);
  if (!draw.sets(name, is_usual ? 0.3 : 1)) return Ints(count, usual);
  proposed = draw.integers(name, std::move(proposed));
  check_list(proposed, name, count, usual);
  return proposed;
}

Shape draw_image(Draw& draw, double share, size_t filter) {
  if (const Shape* shape = draw.wished_shape(0)) {
    require(shape->size() >= 3, "the image must have shape [N, C, spatial...], not {}", *shape);
    return *shape;
  }
  Choices& choices = draw.choices();
  const int64_t rank = std::clamp<int64_t>(draw_spatial_rank(draw, filter), 1, max_rank);
  const int64_t batch = choices.chance(0.02) ? 0 : choices.pick({1, 1, 1, 2, 2, 3});
  const int64_t channels = choices.chance(0.2) ? choices.pick({8, 16, 16, 32, 64}) : draw.extent(20);
  share = 2 * share / static_cast<double>(std::max<int64_t>(batch, 1) * channels);
  Shape image = draw.shape({.min_rank = rank, .max_rank = rank, .may_be_empty = false, .share = share});
  return joined({batch, channels}, image);
}

Window draw_window(Draw& draw, const WindowLimits& limits) {
  Choices& choices = draw.choices();
  Window window;
  for (const int64_t extent : limits.image) window.push_back({.extent = extent});
  draw_taps(draw, limits, window);

  const bool fits = std::ranges::all_of(window, [](const WindowAxis& axis) { return slack(axis) >= 0; });
  std::string mode = "NOTSET";
  if (draw.has("auto_pad")) {
    const bool automatic = !draw.wished("pads") && !draw.wished("ceil_mode") && choices.chance(0.3);
    mode = draw.text("auto_pad", automatic
                                     ? choices.pick({"SAME_UPPER", "SAME_LOWER", fits ? "VALID" : "NOTSET"})
                                     : "NOTSET");
  }
  const bool same = mode.starts_with("SAME");
  if (mode == "NOTSET") draw_pads(draw, limits, window);

  Ints strides = draw_each(choices, window.size(), {1, 1, 1, 2, 2, 3, 4});
  for (size_t i = 0; i < window.size(); ++i) {
    WindowAxis& axis = window[i];
    if (limits.image_may_grow && !same) axis.extent -= std::min<int64_t>(slack(axis), 0);
    if (limits.image_may_grow && limits.pools) axis.extent = std::max(axis.extent, axis.dilation);
    // A longer stride makes the formula for SAME give negative padding, which nothing defines.
    if (same) strides[i] = std::min(strides[i], axis.span());
  }
  strides = draw_list(draw, "strides", strides, 1);
  for (size_t i = 0; i < window.size(); ++i) {
    window[i].stride = strides[i];
    window[i].count = (slack(window[i]) / strides[i]) + 1;
  }
  // Only opset 22 says what becomes of a window that starts beyond the image.
  const bool may_round_up =
      mode == "NOTSET" && (draw.opset() >= 22 || std::ranges::none_of(window, overshoots));
  draw.flag("ceil_mode", may_round_up ? 0.4 : 0);
  return window;
}

}  // namespace opsmith
