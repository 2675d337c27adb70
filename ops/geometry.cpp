#include "ops/geometry.h"

#include <algorithm>

#include "graph/errors.h"

namespace opsmith {

Ints permutation_of(const Call& call) {
  Ints reversed = first_integers(call.rank());
  std::ranges::reverse(reversed);
  Ints permutation = call.integers("perm", reversed);
  require(std::ranges::is_permutation(permutation, reversed), "perm {} must name each axis of {} once",
          permutation, call.shape());
  return permutation;
}

std::vector<Run> slices_of(const Call& call) {
  const Ints starts = call.integers("starts");
  const Ints ends = call.integers("ends");
  const Ints axes = call.has("axes") ? call.axes(call.rank()) : first_integers(std::ssize(starts));
  const Ints steps = call.integers("steps", Ints(starts.size(), 1));
  require(ends.size() == starts.size() && axes.size() == starts.size() && steps.size() == starts.size(),
          "starts, ends, axes and steps must be equally long");
  require(std::ssize(starts) <= call.rank(), "{} starts are more than {} has axes", starts.size(),
          call.shape());
  std::vector<Run> slices;
  for (const int64_t extent : call.shape()) slices.push_back({0, extent});
  for (size_t i = 0; i < axes.size(); ++i) {
    require(steps[i] != 0, "a step cannot be 0");
    const int64_t extent = call.shape()[axes[i]];
    if (extent == 0) continue;
    const int64_t step = std::clamp(steps[i], -extent, extent);
    const int64_t last = step > 0 ? extent : extent - 1;
    const auto position = [&](int64_t index, int64_t first) {
      return std::clamp(index < 0 ? index + extent : index, first, last);
    };
    const int64_t start = position(starts[i], 0);
    const int64_t distance = position(ends[i], step > 0 ? 0 : -1) - start;
    slices[axes[i]] = {start, std::max<int64_t>(0, (distance + step + (step > 0 ? -1 : 1)) / step), step};
  }
  return slices;
}

std::vector<std::pair<int64_t, int64_t>> pads_of(const Call& call) {
  const Ints axes = call.has("axes") ? call.axes(call.rank()) : first_integers(call.rank());
  const Ints pads = call.integers("pads");
  require(pads.size() == 2 * axes.size(), "pads {} must hold two amounts for each of {} axes", pads,
          axes.size());
  for (const int64_t amount : pads)
    require(amount >= -max_elements && amount <= max_elements, "pad {} is too large", amount);
  std::vector<std::pair<int64_t, int64_t>> amounts(call.rank());
  for (size_t i = 0; i < axes.size(); ++i) amounts[axes[i]] = {pads[i], pads[i + axes.size()]};
  return amounts;
}

Ints reduced_axes(const Call& call) {
  const Ints axes = call.axes(call.rank());
  return axes.empty() && !call.flag("noop_with_empty_axes") ? first_integers(call.rank()) : axes;
}

Window pooling_window(const Call& call) {
  return sliding_window(call, spatial(call.shape()), call.integers("kernel_shape"));
}

std::vector<Run> self_padding(int64_t extent, int64_t before, int64_t after, const std::string& mode) {
  const int64_t cut = std::max<int64_t>(-before, 0);
  const int64_t kept = extent - cut - std::max<int64_t>(-after, 0);
  const auto source_of = [&](int64_t position) {
    if (mode == "edge") return std::clamp<int64_t>(position, 0, kept - 1);
    const int64_t period = mode == "wrap" ? kept : std::max<int64_t>(2 * (kept - 1), 1);
    const int64_t phase = ((position % period) + period) % period;
    return phase < kept ? phase : period - phase;
  };
  std::vector<Run> runs;
  for (int64_t position = -before; position < 0; ++position) runs.push_back({cut + source_of(position), 1});
  runs.push_back({cut, kept});
  for (int64_t position = kept; position < kept + after; ++position)
    runs.push_back({cut + source_of(position), 1});
  return runs;
}

}  // namespace opsmith
