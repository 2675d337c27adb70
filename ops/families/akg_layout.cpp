#include <algorithm>
#include <array>

#include "graph/names.h"
#include "ops/akg_rules.h"
#include "ops/packing.h"

namespace opsmith::families {
namespace {

using namespace akg;

using enum AttributeKind;

/// One amount for each axis, given those of the last ones.
Ints amounts(const Call& call, std::string_view name) {
  Ints values = call.integers(name);
  require(std::ssize(values) <= call.rank() &&
              std::ranges::all_of(values, [](int64_t value) { return value >= 0 && value <= max_elements; }),
          "{} must be a count of elements for each axis of shape {}, not {}", name, call.shape(), values);
  values.insert(values.begin(), call.rank() - values.size(), 0);
  return values;
}

Terms padded(const Call& call, const Operands& x) {
  return pad(x[0], amounts(call, "head"), amounts(call, "tail"), call.real("pad_val"));
}

Terms unpadded(const Call& call, const Operands& x) {
  Shape shape = call.shape();
  std::ranges::transform(shape, amounts(call, "tail"), shape.begin(), std::minus{});
  require(std::ranges::all_of(shape, [](int64_t extent) { return extent >= 0; }),
          "tail is longer than shape {}", call.shape());
  return crop(x[0], shape);
}

Ints draw_amounts(Draw& draw, Ints largest) {
  for (int64_t& amount : largest) amount = draw.choices().between(0, amount);
  return largest;
}

void draw_padding(Draw& draw) {
  const Ints largest(draw.operand(0, {.min_rank = 1, .max_rank = 4, .share = 0.5}).size(), 3);
  draw.integers("head", draw_amounts(draw, largest));
  draw.integers("tail", draw_amounts(draw, largest));
  draw.real("pad_val", static_cast<double>(draw.choices().below(2)));
}

void draw_unpadding(Draw& draw) {
  Shape largest = draw.operand(0, {.min_rank = 1, .max_rank = 4});
  for (int64_t& extent : largest) extent /= 2;
  draw.integers("tail", draw_amounts(draw, largest));
}

/// AKG's default format is the logical order itself, whatever the axes are: a layout that names none.
Layout layout_named(const std::string& name) {
  return lookup_key(name) == "defaultformat" || name == "ND" ? Layout{} : parse_layout(name);
}

/// The axes of both layouts, in the order of ONNX's activations and filters.
std::string logical_axes(const Layout& a, const Layout& b) {
  std::string axes =
      std::max(a.axes(), b.axes(), [](const auto& p, const auto& q) { return p.size() < q.size(); });
  std::ranges::stable_sort(axes, {}, [](char axis) { return std::string_view("NCOIDHW").find(axis); });
  return axes;
}

Terms relaid(const Call& call, const Operands& x) {
  const Layout from = layout_named(call.text("src_format"));
  Layout to = layout_named(call.text("dst_format"));
  const std::string axes = logical_axes(from, to);
  if (!call.has("shape")) return pack(unpack(x[0], from, axes), axes, to);
  const Shape shape = call.integers("shape");
  validate(shape);
  to = to.fitted_to(shape);
  const bool is_blocked = to.dimensions.size() > to.axes().size();
  return pack(is_blocked ? unpack(x[0], from, axes) : unpack(x[0], from, axes, to.padded_shape(shape, axes)),
              axes, to);
}

void draw_relayout(Draw& draw) {
  constexpr std::array names = {"NCHW", "NHWC", "NCHW4c", "NCHW8c", "FRACTAL_NZ", "nhwc2h4w8c", "nchw4c2h2c"};
  const Layout from = layout_named(draw.text("src_format", draw.choices().pick(names)));
  const Layout to = layout_named(draw.text("dst_format", draw.choices().pick(names)));
  const std::string axes = logical_axes(from, to);
  const int64_t rank = std::max<int64_t>(std::ssize(axes), 1);
  draw.operand_shaped(
      0, from.stored_shape(
             draw.shape({.min_rank = rank, .max_rank = rank, .may_be_empty = false, .share = 0.25}), axes));
}

/// Height and width. MindSpore lists batch and channels before them.
Ints spatial(const Call& call, std::string_view name) {
  const Ints values = call.integers(name);
  require(!values.empty(), "{} is empty", name);
  return {values.end()[values.size() > 1 ? -2 : -1], values.back()};
}

Ints four_pads(const Call& call, std::string_view name) {
  const Ints pads = call.integers(name);
  require(pads.size() == 4 || pads.empty(), "{} must have four amounts, not {}", name, pads);
  return pads.empty() ? Ints(4) : pads;
}

Terms convolved(const Call& call, const Operands& x) {
  const bool is_blocked = call.rank() == 5;
  require(call.rank(1) == (is_blocked ? 6 : 4) && (is_blocked || call.rank() == 4),
          "the operands must be NHWC and OHWI, or NCHWc and OIHWio, not {} and {}", call.shape(0),
          call.shape(1));
  Layout layout = parse_layout(is_blocked ? "NCHWc" : "NHWC");
  const Term image = unpack(x[0], layout, "NCHW");
  const Term filter = unpack(x[1], parse_layout(is_blocked ? "OIHWio" : "OHWI"), "OIHW");
  const Ints pads = four_pads(call, "pad_list");  // Left, right, top, bottom.
  const Term result =
      node("Conv", {image, filter},
           {{"strides", spatial(call, "stride")},
            {"dilations", spatial(call, "dilation")},
            {"pads", Ints{pads[2], pads[0], pads[3], pads[1]}},
            {"group", call.flag("is_depth_wise") ? image.shape()[1] : call.integer("group")}});
  if (is_blocked) layout.dimensions.back().block = std::max<int64_t>(call.shape(1).back(), 1);
  return pack(result, "NCHW", layout);
}

int64_t convolution_terms(const Call& call) {
  const Shape& filter = call.shape(1);
  return filter[1] * filter[2] * filter[3] * (filter.size() == 6 ? filter[4] : 1);
}

void draw_convolution(Draw& draw) {
  Choices& choices = draw.choices();
  const Shape* wished = draw.wished_shape(1);
  const Shape least = wished != nullptr && wished->size() == 4 ? *wished : Shape{1, 1, 1, 0};
  const int64_t group = std::max<int64_t>(
      draw.integer("group", draw.wished_shape_count() > 0 ? 1 : choices.pick({1, 1, 2})), 1);
  const Shape image =
      draw.operand_shaped(0, {draw.extent(2), least[1] + draw.extent(12), least[2] + draw.extent(12),
                              group * (least[3] > 0 ? least[3] : draw.extent(16))});
  if (image.size() != 4) return void(draw.operand(1));
  const auto taps = [&](int64_t extent) { return choices.between(1, std::clamp<int64_t>(extent, 1, 3)); };
  const Shape filter =
      draw.operand_shaped(1, {group * draw.extent(8), taps(image[1]), taps(image[2]), image[3] / group});
  const auto dilation = [&](size_t axis) -> int64_t {
    return filter.size() == 4 && (2 * filter[axis]) - 1 <= image[axis] ? choices.between(1, 2) : 1;
  };
  draw.integers("stride", {choices.between(1, 2), choices.between(1, 2)});
  draw.integers("dilation", {dilation(1), dilation(2)});
  draw.integers("pad_list", draw_amounts(draw, Ints(4, 1)));
}

Terms pooled(const Call& call, const Operands& x) {
  const std::string kind = call.text("pool_type");
  require(kind == "max" || kind == "avg", "pool_type must be max or avg, not {}", kind);
  const Layout layout = parse_layout(call.text("data_layout")).fitted_to(call.shape());
  const Term image = unpack(x[0], layout, "NCHW");
  if (call.flag("global"))
    return pack(node(kind == "max" ? "GlobalMaxPool" : "GlobalAveragePool", {image}), "NCHW", layout);
  Attributes window{{"kernel_shape", spatial(call, "kernel_size")},
                    {"strides", spatial(call, "strides")},
                    {"pads", four_pads(call, "pad")},
                    {"ceil_mode", int64_t{call.flag("round_mode")}}};
  if (kind == "avg") window.emplace("count_include_pad", int64_t{1});
  return pack(node(kind == "max" ? "MaxPool" : "AveragePool", {image}, window), "NCHW", layout);
}

void draw_pooling(Draw& draw) {
  Choices& choices = draw.choices();
  const Shape* wished = draw.wished_shape(0);
  const char* usual = wished != nullptr && wished->size() == 5 ? "NCHWc" : "NCHW";
  Layout layout = parse_layout(
      draw.text("data_layout", wished != nullptr ? usual : choices.pick({"NCHW", "NHWC", "NCHW4c"})));
  const Shape stored = draw.operand_shaped(
      0, layout.stored_shape({draw.extent(2), draw.extent(12), 2 + draw.extent(12), 2 + draw.extent(12)},
                             "NCHW"));
  const Shape image = layout.fitted_to(stored).padded_shape(stored, "NCHW");
  draw.text("pool_type", choices.pick({"max", "avg"}));
  if (draw.flag("global", draw.wished("kernel_size") == nullptr ? 0.2 : 0)) return;
  const auto taps = [&](int64_t extent) { return choices.between(1, std::clamp<int64_t>(extent, 1, 3)); };
  const Ints kernel = draw.integers("kernel_size", {taps(image.end()[-2]), taps(image.back())});
  draw.integers("strides", {choices.between(1, 2), choices.between(1, 2)});
  if (kernel.size() == 2)
    draw.integers("pad", draw_amounts(draw, {kernel[0] / 2, kernel[1] / 2, kernel[0] / 2, kernel[1] / 2}));
}

Terms unchanged(const Call& /*call*/, const Operands& x) { return x[0]; }

}  // namespace

std::vector<Operator> akg_layout() {
  const FormalAttribute off = usually(int64_t{0});
  return {
      defined_by(padded,
                 {.name = "PadAkg",
                  .signature = uniform(
                      "Adds head and tail elements of pad_val along each axis.", {"x"}, numbers(),
                      {{"head", usually(Ints{})}, {"tail", usually(Ints{})}, {"pad_val", usually(0.0)}}),
                  .draw = draw_padding,
                  .domain = keeps_values}),
      defined_by(unpadded, {.name = "UnPadAkg",
                            .signature = uniform("Drops the last tail elements along each axis.", {"x"},
                                                 storables(), {{"tail", required(integers)}}),
                            .draw = draw_unpadding,
                            .domain = keeps_values}),
      defined_by(relaid, {.name = "LayoutTransform",
                          .aliases = {"TransData"},
                          .signature = uniform(
                              "Stores a tensor in another layout, padded with zeros up to whole blocks. "
                              "Given the result's shape, it drops the source's padding.",
                              {"x"}, numbers(),
                              {{"src_format", required(text)},
                               {"dst_format", required(text)},
                               {"shape", {.kind = integers}}}),
                          .draw = draw_relayout,
                          .domain = keeps_values}),
      defined_by(unchanged, {.name = "EquivFormat",
                             .signature = uniform("The same tensor, under another name for its layout.",
                                                  {"x"}, storables()),
                             .draw = draw_unary,
                             .domain = keeps_values}),
      defined_by(convolved,
                 {.name = "Conv2D",
                  .signature = uniform(
                      "Convolves NHWC with OHWI, or NCHWc with OIHWio. pad_list is left, right, top, bottom.",
                      {"x", "w"}, floats(),
                      {{"stride", usually(Ints{1, 1})},
                       {"dilation", usually(Ints{1, 1})},
                       {"pad_list", usually(Ints{0, 0, 0, 0})},
                       {"group", usually(int64_t{1})},
                       {"is_depth_wise", off}}),
                  .attribute_aliases = {{"groups", "group"}},
                  .draw = draw_convolution,
                  .terms = convolution_terms}),
      defined_by(pooled,
                 {.name = "Pool2D",
                  .signature = uniform(
                      "Maximum or mean of windows. pad is top, left, bottom, right, and counts in a mean.",
                      {"x"}, floats(),
                      {{"pool_type", usually("max")},
                       {"data_layout", usually("NCHW")},
                       {"global", off},
                       {"kernel_size", {.kind = integers}},
                       {"strides", usually(Ints{1, 1})},
                       {"pad", usually(Ints{0, 0, 0, 0})},
                       {"round_mode", off}}),
                  .draw = draw_pooling,
                  .domain = keeps_sign}),
  };
}

}  // namespace opsmith::families
