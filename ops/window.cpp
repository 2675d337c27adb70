#include "ops/window.h"

#include <algorithm>

#include "numerics/leaf.h"
#include "numerics/movement.h"
#include "ops/rules.h"

namespace opsmith {
namespace {

/// Of any attribute of a window, so that the product of two cannot overflow.
constexpr int64_t largest_attribute = int64_t{1} << 22;

int64_t divide_up(int64_t a, int64_t b) { return (a + b - 1) / b; }

void pad_to_same(WindowAxis& axis, bool upper) {
  axis.count = divide_up(axis.extent, axis.stride);
  // SAME_UPPER puts an odd amount at the end, so one pixel too many moves no window, cut off or not.
  const bool spares_the_last = upper && axis.covered() == axis.extent - 1;
  if (axis.count > 0 && !spares_the_last) require_defined_same(axis);
  const int64_t total = std::max<int64_t>(0, axis.covered() - axis.extent);
  axis.before = upper ? total / 2 : total - (total / 2);
  axis.after = total - axis.before;
}

/// `stride` - 1 zeros after each element along an axis.
Lazy spread(const Lazy& x, int64_t axis, int64_t stride) {
  if (stride == 1) return x;
  Shape shape = x->shape();
  shape.insert(shape.begin() + axis + 1, 1, 1);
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
    const int64_t end = axis.covered() - axis.before;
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

}  // namespace

void check_list(const Ints& list, std::string_view name, size_t count, int64_t lowest) {
  require(list.size() == count, "'{}' must have {} value(s), not {}", name, count, list);
  for (const int64_t value : list) {
    require(value >= lowest && value <= largest_attribute, "each of '{}' must be {} to {}, not {}", name,
            lowest, largest_attribute, list);
  }
}

bool overshoots(const WindowAxis& axis) {
  return axis.coordinate(divide_up(axis.slack(), axis.stride), 0) >= axis.extent;
}

void require_defined_same(const WindowAxis& axis) {
  if (axis.covered() < axis.extent) {
    fail<NoReference>("auto_pad=SAME asks for a padding of {}, and the specification gives that no meaning",
                      axis.covered() - axis.extent);
  }
}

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
  if (!call.has("auto_pad")) return "NOTSET";
  std::string mode = require_choice(call, "auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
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
      require(axis.slack() > (rounds_up ? -axis.stride : -1),
              "the window spans {} along axis {}, but the padded image has only {}", axis.span(), i + 2,
              axis.slack() + axis.span());
      axis.count = rounds_up ? divide_up(axis.slack(), axis.stride) + (overshoots(axis) ? 0 : 1)
                             : (axis.slack() / axis.stride) + 1;
    }
    covered.push_back(axis.before + axis.extent + axis.after);
  }
  validate(covered);
  return window;
}

Window transposed_window(const Call& call, const Shape& counts, const Shape& kernel) {
  require(kernel.size() == counts.size(), "the kernel {} must have as many axes as the image {}", kernel,
          counts);
  Window window = unplaced_window(call, kernel);
  for (size_t i = 0; i < window.size(); ++i) {
    require(counts[i] > 0, "the image {} has no pixels", counts);
    window[i].count = counts[i];
    window[i].extent = window[i].covered() - window[i].before - window[i].after;
  }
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

}  // namespace opsmith
