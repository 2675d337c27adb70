#include <algorithm>

#include "numerics/conversion.h"
#include "numerics/elementwise.h"
#include "ops/rules.h"
#include "ops/sampling.h"
#include "ops/window_draw.h"

// Pooling over regions of interest. Where the specification is silent (at the image's edge, in regions below
// a pixel), these follow the papers that define the operators: Mask R-CNN and Fast R-CNN.

namespace opsmith::families {
namespace {

/// Along one axis of one bin; more would take longer than any compiler does.
constexpr int64_t most_samples = 1 << 12;

/// An image, its `spatial_scale`, and regions that lie within it, as rows of (batch, x1, y1, x2, y2).
std::vector<Reals> draw_regions(Draw& draw, bool on_pixels) {
  Choices& choices = draw.choices();
  const Shape extents = draw.shape({.min_rank = 2, .max_rank = 2, .may_be_empty = false, .share = 0.15});
  const Shape shape =
      draw.operand_shaped(0, {choices.between(1, 3), draw.extent(8), extents[0] + 1, extents[1] + 1});
  require(shape.size() == 4 && shape[0] * shape[2] * shape[3] > 0,
          "the image must have shape [N, C, H, W] and a pixel, not {}", shape);
  const double scale = draw.real("spatial_scale", choices.pick({1.0, 1.0, 0.5, 0.25, 0.0625, 2.0}));
  const Shape* const wished = draw.wished_shape(1);
  std::vector<Reals> regions(wished && !wished->empty() ? wished->front() : draw.extent(6), Reals(5));
  for (Reals& region : regions) {
    region[0] = static_cast<double>(choices.below(shape[0]));
    for (const int64_t axis : {1, 2}) {
      const int64_t quarters = 4 * (shape[4 - axis] - (on_pixels ? 1 : 0));
      int64_t start = choices.between(0, std::max<int64_t>(quarters - 4, 0));
      int64_t end = choices.between(std::min(start + 4, quarters), quarters);
      for (int64_t* edge : {&start, &end}) *edge -= on_pixels && *edge % 4 == 2 ? 1 : 0;  // No tie to round.
      region[axis] = static_cast<double>(start) / 4 / scale;
      region[axis + 2] = static_cast<double>(end) / 4 / scale;
    }
  }
  return regions;
}

void settle_regions(Draw& draw, const std::vector<Reals>& regions, int64_t columns) {
  Reals values;
  for (const Reals& region : regions) values.insert(values.end(), region.end() - columns, region.end());
  draw.constant(1, Tensor::of_reals({draw.dtype(1), {std::ssize(regions), columns}}, values));
}

TensorType pooled_type(const Call& call, int64_t columns, const Shape& bins) {
  require_rank(call, 0, 4, 4);
  require(call.rank(1) == 2 && call.shape(1)[1] == columns, "'rois' must have shape [regions, {}], not {}",
          columns, call.shape(1));
  require(bins.size() == 2 && bins[0] > 0 && bins[1] > 0,
          "a region needs a positive height and width, not {}", bins);
  require(element_count(spatial(call.shape())) > 0, "the image {} has no pixels", call.shape());
  require(call.shape()[0] > 0 || call.shape(1)[0] == 0, "there are regions, but no image for them to lie in");
  return {call.dtype(), joined({call.shape(1)[0], call.shape()[1]}, bins)};
}

/// A bin's value, given where the pixels of its image and channel start.
using BinValue = std::function<Interval(int64_t start)>;

/// Sets every element of the result; to anything where a bin has no function or its batch is out of range.
void for_each_bin(Intervals& out, const Shape& image, const Shape& result,
                  const std::function<Interval(int64_t)>& batch_of,
                  const std::function<BinValue(int64_t region, int64_t row, int64_t column)>& bin_of) {
  const int64_t bins = result[2] * result[3];
  for (int64_t region = 0; region < result[0]; ++region) {
    const Interval batch = batch_of(region);
    const bool known = batch.is_point() && batch.low >= 0 && batch.low < static_cast<double>(image[0]);
    for (int64_t bin = 0; bin < bins; ++bin) {
      const BinValue value = known ? bin_of(region, bin / result[3], bin % result[3]) : nullptr;
      for (int64_t channel = 0; channel < image[1]; ++channel) {
        const int64_t plane = value ? (static_cast<int64_t>(batch.low) * image[1]) + channel : 0;
        out.set((((region * image[1]) + channel) * bins) + bin,
                value ? value(plane * image[2] * image[3]) : Interval::anything());
      }
    }
  }
}

/// As pooling must take it: beside a NaN, NaN or anything up to the maximum.
Interval larger(const Interval& a, const Interval& b) {
  const double high = std::fmax(a.high, b.high);
  if (a.may_be_nan || b.may_be_nan) return {-infinity, std::isnan(high) ? infinity : high, true};
  return {std::max(a.low, b.low), high};
}

struct Alignment {
  double scale = 1;
  double shift = 0;
  int64_t samples = 0;
  double unit = 0;

  /// The taps of each sample of a bin along one axis; none if the region is not defined well enough.
  std::vector<Taps> operator()(const Interval& first, const Interval& last, int64_t bin, int64_t bins,
                               int64_t extent) const {
    const double start = ((first.low + first.high) / 2 * scale) - shift;
    const double length =
        std::max((((last.low + last.high) / 2 * scale) - shift) - start, shift == 0 ? 1 : -infinity);
    const double size = std::abs(start) + std::abs(length) + 1;
    const double doubt = (first.high - first.low + last.high - last.low) * std::abs(scale);
    const double error = doubt + (10 * unit * size);
    const bool exact = doubt == 0 && is_coarse(scale, 0x1p12, 0x1p-24) && is_coarse(start, size, 4 * unit) &&
                       is_coarse(length, size, 4 * unit);
    const Interval width = widened(rescaled(length, 1, static_cast<double>(bins)), exact ? 0 : error);
    const double count = samples > 0 ? static_cast<double>(samples) : std::ceil(width.high);
    const bool is_counted = samples > 0 || std::ceil(width.low) == count;
    if (first.may_be_nan || last.may_be_nan || !(length >= 0 && error < 1 && count <= most_samples) ||
        !is_counted)
      return {};

    std::vector<Taps> all(static_cast<size_t>(count));
    const auto edge = static_cast<double>(extent);
    for (size_t i = 0; i < all.size(); ++i) {
      const double within = static_cast<double>(bin) + ((static_cast<double>(i) + 0.5) / count);
      const Interval at =
          widened(Interval::point(start + (within * length / static_cast<double>(bins))), error);
      if (at.high < -1 || at.low > edge) continue;
      add_taps(all[i], at, {.unit = unit});
      clamp_inside(all[i], extent);
      for (Tap& tap : all[i]) tap.error += at.low < -1 || at.high > edge ? tap.weight : 0;
    }
    return all;
  }
};

/// The mean of the samples along one axis.
Taps mean_of(const std::vector<Taps>& samples) {
  Taps taps;
  const auto count = static_cast<double>(samples.size());
  for (const Taps& sample : samples) {
    for (const Tap& tap : sample) taps.push_back({tap.index, tap.weight / count, tap.error / count});
  }
  return taps;
}

Lazies roi_align(const Evaluation& x) {
  const bool shifts =
      x.has("coordinate_transformation_mode") && x.text("coordinate_transformation_mode") == "half_pixel";
  const Alignment align{x.real("spatial_scale"), shifts ? 0.5 : 0, x.integer("sampling_ratio"),
                        coordinate_unit(x.dtype())};
  const auto kernel = [align, image = x.shape(), result = x.result().shape,
                       averages = x.text("mode") == "avg",
                       interpolate = Interpolator(x.dtype(), x.profile())](Intervals& out, TileOperands in) {
    const auto bin_of = [&](int64_t region, int64_t row, int64_t column) -> BinValue {
      const auto corner = [&](int64_t i) { return in[1]->real((4 * region) + i); };
      std::vector<Taps> rows = align(corner(1), corner(3), row, result[2], image[2]);
      std::vector<Taps> columns = align(corner(0), corner(2), column, result[3], image[3]);
      if (rows.empty() || columns.empty()) return nullptr;
      if (averages)
        for (auto* samples : {&rows, &columns}) samples->assign(1, mean_of(*samples));
      std::vector<Taps> samples;
      for (const Taps& y : rows) {
        for (const Taps& across : columns) combine(samples.emplace_back(), y, across, image[3]);
      }
      return [&, samples = std::move(samples)](int64_t start) {
        Interval top = interpolate(samples[0], *in[0], start);
        for (const Taps& sample : std::span(samples).subspan(1))
          top = larger(top, interpolate(sample, *in[0], start));
        return top;
      };
    };
    for_each_bin(out, image, result, [&](int64_t region) { return in[2]->real(region); }, bin_of);
  };
  const Lazy batches = convert(x[2], DType::float64, x.profile());
  return convert(whole({DType::float64, x.result().shape}, {x[0], x[1], batches}, kernel), x.dtype(),
                 x.profile());
}

void draw_roi_align(Draw& draw) {
  Choices& choices = draw.choices();
  const std::vector<Reals> regions = draw_regions(draw, false);
  settle_regions(draw, regions, 4);
  Reals batches;
  for (const Reals& region : regions) batches.push_back(region[0]);
  draw.constant(2, Tensor::of_reals({DType::int64, {std::ssize(regions)}}, batches));
  draw.text("mode", choices.pick({"avg", "avg", "avg", "max"}));
  draw.integer("output_height", draw.extent(7));
  draw.integer("output_width", draw.extent(7));
  draw.integer("sampling_ratio", choices.pick({0, 0, 1, 2, 2, 3}));
  if (draw.has("coordinate_transformation_mode"))
    draw.text("coordinate_transformation_mode", choices.pick({"half_pixel", "output_half_pixel"}));
}

Types roi_align_type(const Call& call) {
  const TensorType type = pooled_type(call, 4, {call.integer("output_height"), call.integer("output_width")});
  require(call.shape(2) == Shape{type.shape[0]}, "'batch_indices' must have shape [{}], not {}",
          type.shape[0], call.shape(2));
  require_choice(call, "mode", {"avg", "max"});
  if (call.has("coordinate_transformation_mode"))
    require_choice(call, "coordinate_transformation_mode", {"half_pixel", "output_half_pixel"});
  require(call.integer("sampling_ratio") >= 0, "'sampling_ratio' must not be negative");
  return type;
}

Domain roi_align_domain(const Call& call, size_t operand, const Domain& /*result*/) {
  if (operand == 2) return index_into(call.shape()[0]) & Domain{.low = 0};
  if (operand == 0) return {};
  // Binding, since the work grows with a region's area.
  const auto extent = static_cast<double>(std::min(call.shape()[2], call.shape()[3]));
  return {.low = 0, .high = extent / std::abs(call.real("spatial_scale")), .binding = true};
}

/// The pixels along one axis that a bin surely holds, and those that it may: from `low` up to before `high`.
struct Reach {
  IntegerRange surely;
  IntegerRange possibly;
};

std::optional<Reach> bin_reach(const Interval& first, const Interval& last, double scale, int64_t bin,
                               int64_t bins, int64_t extent) {
  const auto pixel = [&](const Interval& corner) {
    const Interval at =
        widened({corner.low * scale, corner.high * scale}, 0x1p-23 * std::abs(corner.high * scale));
    const bool known =
        !corner.may_be_nan && std::abs(at.low) < 0x1p24 && std::round(at.low) == std::round(at.high);
    return known ? std::round(at.low) : not_a_number;
  };
  const double start = pixel(first);
  const double length = pixel(last) - start + 1;
  if (std::isnan(length)) return std::nullopt;
  const auto edge = [&](int64_t i) {
    return rescaled(static_cast<double>(i), std::max(length, 1.0), static_cast<double>(bins));
  };
  const auto pixels = [&](double low, double high) {
    const auto inside = [&](double at) {
      return std::clamp(static_cast<int64_t>(start + at), int64_t{0}, extent);
    };
    return IntegerRange{inside(std::floor(low)), inside(std::ceil(high))};
  };
  return Reach{pixels(edge(bin).high, edge(bin + 1).low), pixels(edge(bin).low, edge(bin + 1).high)};
}

Lazies max_roi_pool(const Evaluation& x) {
  const auto kernel = [image = x.shape(), result = x.result().shape, scale = x.real("spatial_scale")](
                          Intervals& out, TileOperands in) {
    const auto top = [&](int64_t start, const IntegerRange& rows, const IntegerRange& columns) {
      std::optional<Interval> most;
      for (auto row = static_cast<int64_t>(rows.low); row < rows.high; ++row) {
        for (auto column = static_cast<int64_t>(columns.low); column < columns.high; ++column) {
          const Interval pixel = in[0]->real(start + (row * image[3]) + column);
          most = larger(most.value_or(pixel), pixel);
        }
      }
      return most.value_or(Interval{});
    };
    const auto bin_of = [&](int64_t region, int64_t row, int64_t column) -> BinValue {
      const auto corner = [&](int64_t i) { return in[1]->real((5 * region) + 1 + i); };
      const auto rows = bin_reach(corner(1), corner(3), scale, row, result[2], image[2]);
      const auto columns = bin_reach(corner(0), corner(2), scale, column, result[3], image[3]);
      if (!rows || !columns) return nullptr;
      return [&top, rows = *rows, columns = *columns](int64_t start) {
        return hull(top(start, rows.surely, columns.surely), top(start, rows.possibly, columns.possibly));
      };
    };
    for_each_bin(out, image, result, [&](int64_t region) { return in[1]->real(5 * region); }, bin_of);
  };
  return whole(x.result(), {x[0], x[1]}, kernel);
}

void draw_max_roi_pool(Draw& draw) {
  settle_regions(draw, draw_regions(draw, true), 5);
  draw.integers("pooled_shape", {draw.extent(7), draw.extent(7)});
}

}  // namespace

std::vector<Operator> regions() {
  return {
      {.name = "RoiAlign",
       .draw = draw_roi_align,
       .domain = roi_align_domain,
       .infer = roi_align_type,
       .reference = roi_align},
      {.name = "MaxRoiPool",
       .draw = draw_max_roi_pool,
       // Each region starts with a batch index.
       .domain =
           [](const Call& call, size_t operand, const Domain&) {
             return operand == 1 ? index_into(call.shape()[0]) & Domain{.low = 0} : Domain{};
           },
       .infer = [](const Call& call) { return pooled_type(call, 5, call.integers("pooled_shape")); },
       .reference = max_roi_pool},
  };
}

}  // namespace opsmith::families
