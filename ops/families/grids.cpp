#include <algorithm>

#include "numerics/conversion.h"
#include "numerics/elementwise.h"
#include "numerics/movement.h"
#include "numerics/products.h"
#include "ops/rules.h"
#include "ops/sampling.h"
#include "ops/window_draw.h"

namespace opsmith::families {
namespace {

enum class Padding : uint8_t { zeros, border, reflection };

/// Finds the pixels around a grid's normalised coordinates.
struct GridLocator {
  Shape image;
  bool nearest = false;
  bool ties_to_even = false;
  bool aligned = false;
  Padding padding = Padding::zeros;
  /// Whether a point beyond the border moves onto it, rather than just its taps. Only cubic weights can tell.
  bool moves_to_border = false;
  Filter filter;

  bool operator()(Taps& taps, int64_t /*point*/, int64_t axis, const Interval& normalised) const {
    const int64_t extent = image[axis];
    Interval at = pixel_coordinate(normalised, static_cast<double>(extent));
    if (at.may_be_nan || !(at.high - at.low <= 2)) return false;
    if (moves_to_border) {
      const auto last = static_cast<double>(extent - 1);
      const double rim = aligned ? 0 : 0.5;
      if (at.low < -rim) at = {at.high < -rim ? 0 : at.low, 0};
      if (at.high > last + rim) at = {last, at.low > last + rim ? last : at.high};
    }
    nearest ? add_nearest(taps, at, extent) : add_taps(taps, at, filter);
    if (padding == Padding::zeros && !nearest) drop_outside(taps, extent);
    for (Tap& tap : taps) {
      if (padding == Padding::zeros && (tap.index < 0 || tap.index >= extent)) tap.weight = 0;
      if (padding == Padding::reflection) tap.index = reflected(tap.index, extent);
    }
    clamp_inside(taps, extent);
    return true;
  }

  Interval pixel_coordinate(const Interval& x, double extent) const {
    const double half = (aligned ? extent - 1 : extent) / 2;
    const double centre = (extent - 1) / 2;
    const double size = (std::max(std::abs(x.low), std::abs(x.high)) + 1) * extent;
    const bool exact =
        x.is_point() && is_coarse(x.low, 4 * size, filter.unit) && is_coarse(0.5, 4 * size, filter.unit);
    const double roundings = exact ? 0 : padding == Padding::reflection ? 5 : 2;
    Interval at = widened({(x.low * half) + centre, (x.high * half) + centre, x.may_be_nan},
                          roundings * filter.unit * size);
    // Beyond what an index holds, implementations' conversions overflow.
    at.may_be_nan |= !(size < 0x1p31);
    if (padding == Padding::reflection) return at;
    // Further out the taps stay the same. The limits are not whole, or the weights would pass for exact.
    return {std::clamp(at.low, -3.5, extent + 2.5), std::clamp(at.high, -3.5, extent + 2.5), at.may_be_nan};
  }

  void add_nearest(Taps& taps, const Interval& at, int64_t extent) const {
    // Rounding before and after reflecting about a pixel's edge break a tie in opposite ways.
    const bool is_reflected = padding == Padding::reflection && !aligned &&
                              (at.low < 0 || at.high > static_cast<double>(extent - 1));
    const bool to_even = ties_to_even && !is_reflected;
    const auto last = static_cast<int64_t>(to_even ? std::nearbyint(at.high) : std::floor(at.high + 0.5));
    auto index = static_cast<int64_t>(to_even ? std::nearbyint(at.low) : std::ceil(at.low - 0.5));
    for (; index <= last; ++index) taps.push_back({index, 1});
  }

  int64_t reflected(int64_t index, int64_t extent) const {
    const int64_t period = std::max<int64_t>(2 * (aligned ? extent - 1 : extent), 1);
    index = ((index % period) + period) % period;
    return index < extent ? index : period - index - (aligned ? 0 : 1);
  }
};

bool is_cubic(const Call& call) { return call.text("mode").ends_with("cubic"); }

void draw_grid_sample(Draw& draw) {
  Choices& choices = draw.choices();
  const bool is_old = draw.opset() < 20;
  const Shape* const grid = draw.wished_shape(1);
  const int64_t rank = grid     ? std::max<int64_t>(std::ssize(*grid) - 2, 1)
                       : is_old ? 2
                                : choices.pick({1, 2, 2, 2, 2, 3, 3});
  const auto extents = [&](int64_t count, double share) {
    return draw.shape({.min_rank = count, .max_rank = count, .may_be_empty = false, .share = share});
  };
  const int64_t batch = grid && !grid->empty() ? grid->front()
                        : choices.chance(0.02) ? 0
                                               : choices.between(1, 3);
  const Shape shape = draw.operand_shaped(0, joined({batch, draw.extent(8)}, extents(rank, 0.1)));
  require(shape.size() >= 3, "the image must have shape [N, C, spatial...], not {}", shape);
  const auto axes = std::ssize(shape) - 2;
  if (draw.dtype(0) == DType::float32 || draw.dtype(0) == DType::float64) draw.dtype(1, {draw.dtype(0)});
  draw.operand_shaped(1, joined(joined({shape[0]}, extents(axes, 0.05)), {axes}));
  // Truncation leaves an interpolated integer open wherever it is nearly whole.
  const std::string mode = is_float(draw.dtype()) ? choices.pick({"linear", "cubic", "nearest"}) : "nearest";
  draw.text("mode", is_old && mode != "nearest" ? "bi" + mode : mode);
  draw.text("padding_mode", choices.pick({"zeros", "border", "reflection"}));
  draw.flag("align_corners");
}

Types grid_sample_type(const Call& call) {
  const bool is_old = call.opset() < 20;
  require_rank(call, 0, is_old ? 4 : 3, is_old ? 4 : int64_t{max_rank});
  require_rank(call, 1, call.rank(), call.rank());
  require_choice(call, "mode", {is_old ? "bilinear" : "linear", "nearest", is_old ? "bicubic" : "cubic"});
  require_choice(call, "padding_mode", {"zeros", "border", "reflection"});
  const Shape& grid = call.shape(1);
  require(grid.front() == call.shape()[0] && grid.back() == call.rank() - 2,
          "the grid must have shape [{}, ..., {}], not {}", call.shape()[0], call.rank() - 2, grid);
  require(element_count(spatial(call.shape())) > 0, "the image {} has no pixels", call.shape());
  return TensorType{call.dtype(),
                    joined({call.shape()[0], call.shape()[1]}, {grid.begin() + 1, grid.end() - 1})};
}

Domain grid_sample_domain(const Call& call, size_t operand, const Domain& /*result*/) {
  if (operand == 0) return {};
  const bool is_disputed = is_cubic(call) && call.text("padding_mode") == "border";
  const double reach = is_disputed ? 1 : call.text("padding_mode") == "reflection" ? 3.5 : 1.25;
  return {.low = -reach, .high = reach};
}

Lazies grid_sample(const Evaluation& x) {
  const Profile& profile = x.profile();
  const Lazy image = is_float(x.dtype()) ? x[0] : convert(x[0], DType::float32, profile);
  const std::string padding = x.text("padding_mode");
  GridLocator locator{.image = spatial(x.shape()),
                      .nearest = x.text("mode") == "nearest",
                      .ties_to_even = x.opset() >= 20,
                      .aligned = x.flag("align_corners"),
                      .padding = padding == "zeros"    ? Padding::zeros
                                 : padding == "border" ? Padding::border
                                                       : Padding::reflection,
                      .filter = {.cubic = is_cubic(x),
                                 .unit = std::max(coordinate_unit(x.dtype(0)), coordinate_unit(x.dtype(1)))}};
  // A grid lists the innermost axis first.
  const int64_t rank = x.rank() - 2;
  const int64_t points = element_count(spatial(x.result().shape));
  const Lazy grid = view(x[1], {x.shape()[0], points, rank}, {points * rank, rank, -1}, rank - 1);
  Lazy y = sampled(image, grid, locator, profile, locator.nearest);
  // "Border values for out-of-bound locations" is read both ways.
  locator.moves_to_border = locator.filter.cubic && locator.padding == Padding::border;
  if (locator.moves_to_border) y = either(y, sampled(image, grid, locator, profile));
  return reshaped(convert(y, x.dtype(), profile), x.result().shape);
}

void draw_affine_grid(Draw& draw) {
  Choices& choices = draw.choices();
  const std::optional<Ints> wished = wished_list(draw, "size");
  int64_t rank = wished ? std::ssize(*wished) - 2 : choices.between(2, 3);
  const Shape theta =
      draw.operand_shaped(0, {wished && rank > 0 ? wished->front() : choices.between(1, 4), rank, rank + 1});
  require(theta.size() == 3, "'theta' must have shape [N, 2, 3] or [N, 3, 4], not {}", theta);
  rank = std::clamp<int64_t>(theta[1], 2, 3);
  Shape image = draw.shape({.min_rank = rank, .max_rank = rank, .may_be_empty = false, .share = 0.2});
  // One pixel's centre cannot be at both -1 and 1.
  const int64_t least = draw.flag("align_corners") ? 2 : 1;
  for (int64_t& extent : image) extent = std::max(extent, least);
  draw.integers("size", joined({theta[0], draw.extent(8)}, image));
}

Types affine_grid_type(const Call& call) {
  require_rank(call, 1, 1, 1);
  const Shape size = call.integers("size");
  require(size.size() == 4 || size.size() == 5, "'size' must be [N, C, H, W] or [N, C, D, H, W], not {}",
          size);
  const int64_t rank = std::ssize(size) - 2;
  const Shape theta{size[0], rank, rank + 1};
  require(call.shape() == theta, "'theta' must have shape {}, not {}", theta, call.shape());
  return TensorType{call.dtype(), joined(joined({size[0]}, spatial(size)), {rank})};
}

Lazies affine_grid(const Evaluation& x) {
  const Shape image = spatial(x.integers("size"));
  const auto rank = std::ssize(image);
  // The function body works the centres out in theta's own type.
  const double unit = std::max(coordinate_unit(x.dtype()), info(x.dtype()).format.epsilon() / 2);
  // Each pixel's centre as (x, y, 1) or (x, y, z, 1).
  const auto fill = [=, aligned = x.flag("align_corners")](Intervals& out, TileOperands) {
    for (int64_t at = 0, pixel = 0; at < out.size(); ++pixel) {
      for (int64_t axis = rank - 1, rest = pixel; axis >= 0; rest /= image[axis--]) {
        const auto steps = static_cast<double>(image[axis] - (aligned ? 1 : 0));
        const auto twice = static_cast<double>((2 * (rest % image[axis])) + 1 - image[axis]);
        out.set(at++, steps == 0 ? Interval{-1, 1} : widened(Interval::point(twice / steps), 6 * unit));
      }
      out.set(at++, Interval::point(1));
    }
  };
  const Lazy centres =
      convert(whole({DType::float64, {element_count(image), rank + 1}}, {}, fill), x.dtype(), x.profile());
  return reshaped(matrix_product(centres, transposed(x[0], {0, 2, 1}), x.profile(), Zeros::may_be_skipped),
                  x.result().shape);
}

}  // namespace

std::vector<Operator> grids() {
  return {
      {.name = "GridSample",
       .draw = draw_grid_sample,
       .domain = grid_sample_domain,
       .infer = grid_sample_type,
       .reference = grid_sample},
      {.name = "AffineGrid", .draw = draw_affine_grid, .infer = affine_grid_type, .reference = affine_grid},
  };
}

}  // namespace opsmith::families
