#include "ops/resize.h"

#include <algorithm>

#include "ops/rules.h"
#include "ops/window_draw.h"

namespace opsmith {
namespace {

/// In the order of Transformation.
Strings transformations_in(int opset) {
  Strings names{"half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize"};
  if (opset >= 19) names.emplace_back("half_pixel_symmetric");
  return names;
}

/// Exporters write an empty tensor for an operand that they leave out.
bool is_given(const Call& call, size_t operand) { return call.has(operand) && call.type(operand).size() > 0; }

Reals list_of(const Call& call, size_t operand, size_t count) {
  require(call.shape(operand) == Shape{static_cast<int64_t>(count)}, "'{}' must have shape [{}], not {}",
          call.signature().operand(operand)->name, count, call.shape(operand));
  return call.contents(operand).reals();
}

/// In float32, as shape inference has it.
double scaled_extent(int64_t extent, double scale) {
  return std::floor(static_cast<float>(extent) * static_cast<float>(scale));
}

void set_size(ResizedAxis& axis, double size) {
  require(size >= 0 && size <= max_elements && (axis.extent > 0 || size == 0),
          "an extent of {} cannot become {}", axis.extent, size);
  axis.size = static_cast<int64_t>(size);
  axis.length = size;
}

void take_sizes(const Call& call, const Ints& named, std::vector<ResizedAxis>& axes) {
  const Reals sizes = list_of(call, 3, named.size());
  for (size_t i = 0; i < named.size(); ++i) {
    ResizedAxis& axis = axes[named[i]];
    set_size(axis, sizes[i]);
    if (axis.extent > 0)
      std::tie(axis.numerator, axis.denominator) = std::pair(sizes[i], static_cast<double>(axis.extent));
  }
  if (!call.has("keep_aspect_ratio_policy")) return;
  const std::string policy =
      require_choice(call, "keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (policy == "stretch") return;
  const auto [least, most] = std::ranges::minmax(named, {}, [&](int64_t axis) { return axes[axis].scale(); });
  const ResizedAxis leader = axes[policy == "not_larger" ? least : most];
  for (const int64_t position : named) {
    ResizedAxis& axis = axes[position];
    axis.numerator = leader.numerator;
    axis.denominator = leader.denominator;
    set_size(axis, std::round(static_cast<double>(axis.extent) * axis.numerator / axis.denominator));
  }
}

/// The last two or three axes, as images have them, the middle two, or any.
Ints draw_changing_axes(Choices& choices, int64_t rank) {
  const uint64_t form = choices.below(10);
  if (form == 0 && rank == 4) return {1, 2};
  Ints axes = first_integers(rank);
  if (form == 1) choices.shuffle(axes);
  const int64_t count = form == 1 ? choices.between(1, 3) : rank == 5 ? 3 : 2;
  return {axes.end() - std::min(count, rank), axes.end()};
}

/// `whole` keeps the scaled extent an integer.
double draw_scale(Choices& choices, int64_t extent, bool whole) {
  const double scale =
      choices.pick<float>({2, 2, 2, 3, 4, 1, 1.5, 2.5, 0.5, 0.5, 0.25, 0.75, 0.6F, 1.3F, 0.37F});
  const double length = static_cast<double>(extent) * scale;
  const bool is_clear = length >= 1 && std::floor(length) == scaled_extent(extent, scale);
  return is_clear && (!whole || length == std::floor(length)) ? scale : 2;
}

/// Sizes that the policy turns into one scale; mostly a whole one, which leaves no doubt about coordinates.
Ints draw_bounds(Choices& choices, const Shape& extents, bool not_larger) {
  const int64_t scale = choices.between(1, 3);
  const size_t leader = choices.below(extents.size());
  Ints sizes;
  for (const int64_t extent : extents) {
    const int64_t spare = sizes.size() == leader ? 0 : choices.between(0, 5);
    sizes.push_back(std::max<int64_t>((extent * scale) + (not_larger ? spare : -spare), 1));
  }
  return sizes;
}

void draw_roi(Draw& draw, const Ints& named, const Ints& changing) {
  Reals roi(2 * named.size());
  for (size_t i = 0; i < named.size(); ++i) {
    const bool changes = std::ranges::contains(changing, named[i]);
    // An end on the image's edge could round to either side of it.
    roi[i] = changes ? draw.choices().pick({0.0, 0.1, 0.25, 0.4, -0.21}) : 0;
    roi[named.size() + i] = changes ? draw.choices().pick({0.5, 0.6, 0.75, 0.9, 1.23}) : 1;
  }
  draw.dtype(1, {DType::float32, draw.dtype(0)});
  draw.reals("roi", roi);
}

void draw_mode(Draw& draw) {
  Choices& choices = draw.choices();
  // Nothing says how an interpolated integer is rounded.
  DTypes floats = draw.signature().operand(0)->dtypes;
  std::erase_if(floats, [](DType dtype) { return !is_float(dtype); });
  const Attribute* const wished = draw.wished("mode");
  const bool interpolates = wished ? *wished != Attribute("nearest") : choices.chance(0.6);
  const DType dtype = interpolates ? draw.dtype(0, floats) : draw.dtype(0);
  const std::string mode =
      draw.text("mode", interpolates && is_float(dtype) ? choices.pick({"linear", "cubic"}) : "nearest");
  if (mode == "nearest") {
    draw.text("nearest_mode", choices.pick({"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
    return;
  }
  if (mode == "cubic") draw.real("cubic_coeff_a", choices.pick({-0.75, -0.75, -0.5, -1.0}));
  const bool antialias = draw.flag("antialias", 0.4);
  draw.flag("exclude_outside", antialias || mode == "cubic" ? 0.4 : 0.05);
}

}  // namespace

Transformation transformation_of(const Call& call) {
  const Strings known = transformations_in(call.opset());
  const std::string name = require_choice(call, "coordinate_transformation_mode", known);
  return static_cast<Transformation>(std::ranges::find(known, name) - known.begin());
}

std::vector<ResizedAxis> resized_axes(const Call& call) {
  require(is_given(call, 2) != is_given(call, 3), "it needs either 'scales' or 'sizes'");
  const Ints named = call.has("axes") ? call.axes(call.rank()) : first_integers(call.rank());
  std::vector<ResizedAxis> axes;
  for (const int64_t extent : call.shape()) axes.push_back({extent, extent, static_cast<double>(extent)});
  if (transformation_of(call) == Transformation::tf_crop_and_resize) {
    require(call.has(1), "tf_crop_and_resize needs 'roi'");
    const Reals roi = list_of(call, 1, 2 * named.size());
    require(std::ranges::all_of(roi, [](double end) { return std::isfinite(end); }),
            "'roi' must be finite, not {}", roi);
    for (size_t i = 0; i < named.size(); ++i)
      std::tie(axes[named[i]].start, axes[named[i]].end) = std::pair(roi[i], roi[named.size() + i]);
  }
  if (is_given(call, 3)) {
    take_sizes(call, named, axes);
    return axes;
  }
  const Reals scales = list_of(call, 2, named.size());
  for (size_t i = 0; i < named.size(); ++i) {
    ResizedAxis& axis = axes[named[i]];
    require(scales[i] > 0, "each of 'scales' must be above 0, not {}", scales);
    if (axis.end - axis.start != 1)
      fail<NoReference>("Resize: the specification and its shape inference disagree on a crop with 'scales'");
    axis.numerator = scales[i];
    set_size(axis, scaled_extent(axis.extent, scales[i]));
  }
  return axes;
}

void draw_resize(Draw& draw) {
  Choices& choices = draw.choices();
  draw_mode(draw);
  Shape shape = draw.shape({.min_rank = 1, .may_be_empty = false, .axes = "axes", .share = 0.3});
  if (!draw.wished("axes") && choices.chance(0.7))
    shape = joined({choices.between(1, 2), draw.extent(8)},
                   draw.shape({.min_rank = 2, .max_rank = 2, .may_be_empty = false, .share = 0.08}));
  for (const char* name : {"scales", "sizes"}) {
    if (draw.wished(name) && !draw.wished("axes"))
      shape.resize(std::get<Reals>(convert(*draw.wished(name), AttributeKind::reals)).size(), 3);
  }
  shape = draw.operand_shaped(0, shape);
  const auto rank = std::ssize(shape);
  require(rank > 0, "a scalar has no axis to resize");

  Ints changing = draw_changing_axes(choices, rank);
  Ints named = first_integers(rank);
  const bool has_policy =
      draw.sets("keep_aspect_ratio_policy", draw.wished("scales") || draw.wished("sizes") ? 0 : 0.15);
  if (draw.sets("axes", draw.wished("scales") || draw.wished("sizes") ? 0 : has_policy ? 1 : 0.3)) {
    if (choices.chance(0.3)) std::ranges::reverse(changing);
    for (int64_t& axis : changing) axis -= choices.chance(0.2) ? rank : 0;
    changing = draw.integers("axes", changing);
    for (int64_t& axis : changing) axis = normalize_axis(axis, rank);
    named = changing;
  }
  Shape extents;
  for (const int64_t axis : named) extents.push_back(shape[axis]);
  require(!named.empty(), "'axes' is empty");

  const auto options = transformations_in(draw.opset());
  std::string transformation = draw.wished("roi") ? "tf_crop_and_resize" : choices.pick(options);
  if (draw.wished("scales") && transformation == "tf_crop_and_resize") transformation = "half_pixel";
  transformation = draw.text("coordinate_transformation_mode", transformation);
  const bool crops = transformation == "tf_crop_and_resize";
  if (crops) {
    draw_roi(draw, named, changing);
    draw.real("extrapolation_value", choices.pick({0.0, 1.0, 10.0}));
  }

  if (!draw.wished("sizes") && draw.sets("scales", crops || has_policy ? 0 : 0.5)) {
    Reals scales;
    for (const int64_t axis : named)
      scales.push_back(std::ranges::contains(changing, axis)
                           ? draw_scale(choices, shape[axis], transformation == "align_corners")
                           : 1);
    draw.reals("scales", scales);
    return;
  }
  Ints sizes;
  for (const int64_t axis : named) {
    const bool changes = std::ranges::contains(changing, axis) && shape[axis] > 0;
    sizes.push_back(changes ? draw.extent((3 * shape[axis]) + 2) : shape[axis]);
  }
  if (has_policy) {
    const std::string policy =
        draw.text("keep_aspect_ratio_policy", choices.pick({"stretch", "not_larger", "not_smaller"}));
    if (policy != "stretch" && element_count(extents) > 0)
      sizes = draw_bounds(choices, extents, policy == "not_larger");
  }
  draw.integers("sizes", sizes);
}

}  // namespace opsmith
