#include "ops/window_draw.h"

#include <algorithm>

namespace opsmith {
namespace {

int64_t draw_spatial_rank(Draw& draw, size_t filter) {
  if (const Shape* shape = draw.wished_shape(filter)) return std::ssize(*shape) - 2;
  for (const char* name :
       {"kernel_shape", "strides", "dilations", "output_padding", "image_shape", "block_shape"}) {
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

void settle_pads(Draw& draw, Ints pads, Window& window) {
  const size_t rank = window.size();
  pads = draw_list(draw, "pads", pads, 0);
  for (size_t i = 0; i < rank; ++i) std::tie(window[i].before, window[i].after) = {pads[i], pads[rank + i]};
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
  settle_pads(draw, pads, window);
}

}  // namespace

std::optional<Ints> wished_list(const Draw& draw, std::string_view name) {
  if (draw.wished(name) == nullptr) return std::nullopt;
  return std::get<Ints>(convert(*draw.wished(name), AttributeKind::integers));
}

Ints draw_list(Draw& draw, std::string_view name, Ints proposed, int64_t lowest) {
  const size_t count = proposed.size();
  const bool is_usual = std::ranges::count(proposed, lowest) == std::ssize(proposed);
  if (!draw.sets(name, is_usual ? 0.3 : 1)) return Ints(count, lowest);
  proposed = draw.integers(name, std::move(proposed));
  check_list(proposed, name, count, lowest);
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

  const bool fits = std::ranges::all_of(window, [](const WindowAxis& axis) { return axis.slack() >= 0; });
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
    if (limits.image_may_grow && !same) axis.extent -= std::min<int64_t>(axis.slack(), 0);
    if (limits.image_may_grow && limits.pools) axis.extent = std::max(axis.extent, axis.dilation);
    // A longer stride makes the formula for SAME give negative padding, which nothing defines.
    if (same) strides[i] = std::min(strides[i], axis.span());
  }
  strides = draw_list(draw, "strides", strides, 1);
  for (size_t i = 0; i < window.size(); ++i) {
    window[i].stride = strides[i];
    window[i].count = (window[i].slack() / strides[i]) + 1;
  }
  // Only opset 22 says what becomes of a window that starts beyond the image.
  const bool may_round_up =
      mode == "NOTSET" && (draw.opset() >= 22 || std::ranges::none_of(window, overshoots));
  draw.flag("ceil_mode", may_round_up ? 0.4 : 0);
  return window;
}

Window draw_transposed_window(Draw& draw, const Shape& counts, const std::optional<Shape>& kernel,
                              bool gapless) {
  Window window(counts.size(), {.extent = counts.size() < 3 ? 7 : 4});
  draw_taps(draw, {.kernel = kernel, .pools = !draw.has("group")}, window);
  Ints strides = draw_each(draw.choices(), window.size(), {1, 2, 2, 2, 3});
  for (size_t i = 0; gapless && i < window.size(); ++i) strides[i] = std::min(strides[i], window[i].span());
  strides = draw_list(draw, "strides", strides, 1);
  for (size_t i = 0; i < window.size(); ++i) {
    window[i].stride = strides[i];
    window[i].count = counts[i];
    window[i].extent = window[i].covered();
  }
  return window;
}

void draw_cropping(Draw& draw, Window& window) {
  const bool crops = draw.choices().chance(0.6);
  Ints pads;
  for (size_t side = 0; side < 2; ++side) {
    for (const WindowAxis& axis : window)
      pads.push_back(crops ? draw.choices().between(0, axis.span() / 2) : 0);
  }
  for (size_t i = 0; i < window.size(); ++i)
    pads[i] = std::min(pads[i], window[i].span() - 1 - pads[window.size() + i]);
  settle_pads(draw, pads, window);
  for (WindowAxis& axis : window) axis.extent -= axis.before + axis.after;
}

}  // namespace opsmith
