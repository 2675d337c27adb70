#include <algorithm>

#include "numerics/conversion.h"
#include "numerics/elementwise.h"
#include "numerics/leaf.h"
#include "numerics/movement.h"
#include "numerics/rounding.h"
#include "numerics/sums.h"
#include "ops/geometry.h"
#include "ops/latitude.h"
#include "ops/rules.h"
#include "ops/window_draw.h"

namespace opsmith::families {
namespace {

void draw_pool(Draw& draw) {
  const Shape image = draw_image(draw);
  const Window window = draw_window(
      draw, {.image = spatial(image), .image_may_grow = draw.wished_shape(0) == nullptr, .pools = true});
  draw.operand_shaped(0, joined({image[0], image[1]}, each(window, &WindowAxis::extent)));
}

TensorType pool_type(const Call& call) {
  require_rank(call, 0, 3);
  validate(call.integers("kernel_shape"));
  return {call.dtype(),
          joined({call.shape()[0], call.shape()[1]}, each(pooling_window(call), &WindowAxis::count))};
}

void draw_global_pool(Draw& draw) { draw.operand_shaped(0, draw_image(draw, 2)); }

TensorType global_pool_type(const Call& call) {
  require_rank(call, 0, 2);
  return {call.dtype(), joined({call.shape()[0], call.shape()[1]}, Shape(call.rank() - 2, 1))};
}

bool is_global(const Call& call) { return !call.has("kernel_shape"); }

int64_t window_size(const Call& call) {
  return element_count(is_global(call) ? spatial(call.shape()) : call.integers("kernel_shape"));
}

/// What each element of the result is made from, along axis 1 of three. `x` has the first operand's shape.
Lazy windows(const Call& call, const Lazy& x, double padding) {
  const int64_t results = call.result().size();
  if (is_global(call)) return reshaped(x, {results, window_size(call), 1});
  const Lazy all = reshaped(patches(x, 2, pooling_window(call), scalar(x->dtype(), padding)),
                            {1, results, window_size(call)});
  return transposed(all, {0, 2, 1});
}

/// For each place of the window, how many of its taps lie on the image, or on that and its padding.
Tensor tap_counts(const Call& call, bool with_padding) {
  Reals counts{is_global(call) ? static_cast<double>(window_size(call)) : 1};
  for (const WindowAxis& axis : is_global(call) ? Window{} : pooling_window(call)) {
    const auto taps_before = [&](int64_t place, int64_t end) {
      return std::clamp<int64_t>((end - axis.coordinate(place, 0) + axis.dilation - 1) / axis.dilation, 0,
                                 axis.taps);
    };
    for (const double outer : std::exchange(counts, {})) {
      for (int64_t place = 0; place < axis.count; ++place) {
        const int64_t count = with_padding ? taps_before(place, axis.extent + axis.after)
                                           : taps_before(place, axis.extent) - taps_before(place, 0);
        counts.push_back(outer * static_cast<double>(count));
      }
    }
  }
  return Tensor::of_reals({DType::float64, spatial(call.result().shape)}, counts);
}

/// Nothing defines the maximum or the mean of no elements.
Lazy unless_empty(const Lazy& y, const Tensor& counts) {
  if (!std::ranges::contains(counts.reals(), 0)) return y;
  return map(y->dtype(), {y, exactly(counts)}, [dtype = y->dtype()](Intervals& out, TileOperands in) {
    out.copy(0, *in[0], 0, out.size());
    for (int64_t i = 0; i < out.size(); ++i) {
      if (in[1]->real(i).low == 0) out.set_anything(i, dtype);
    }
  });
}

Lazy accumulated(const Evaluation& x) {
  return convert(x[0], accumulator_of(x.dtype(), x.profile()), x.profile());
}

Lazy window_sums(const Evaluation& x, const Lazy& terms) {
  return reshaped(reduce_sum(windows(x, terms, 0), {1}, x.profile()), x.result().shape);
}

Lazies average_pool(const Evaluation& x) {
  const Lazy sums = window_sums(x, accumulated(x));
  const Tensor counts = tap_counts(x, x.flag("count_include_pad"));
  const Lazy means = divide(sums, convert(exactly(counts), sums->dtype(), x.profile()), x.profile());
  return unless_empty(convert(means, x.dtype(), x.profile()), counts);
}

Lazies lp_pool(const Evaluation& x) {
  const Profile& profile = x.profile();
  const Lazy values = accumulated(x);
  const Lazy p = scalar(values->dtype(), static_cast<double>(x.integer("p")));
  const Lazy sums = window_sums(x, power(absolute(values), p, profile));
  // The absolute value keeps a sum's error bound from reaching below zero.
  return convert(power(absolute(sums), divide(scalar(p->dtype(), 1), p, profile), profile), x.dtype(),
                 profile);
}

/// The number that MaxPool gives each element of its operand.
Lazy pixel_numbers(const Call& call) {
  const Lazy numbers = whole({DType::int64, call.shape()}, {}, [](Intervals& all, TileOperands) {
    for (int64_t i = 0; i < all.size(); ++i) all.set(i, IntegerRange::point(i));
  });
  Ints strides = strides_of(call.shape());
  for (int64_t axis = 2, stride = 1; call.flag("storage_order") && axis < call.rank(); ++axis) {
    strides[axis] = stride;
    stride *= call.shape()[axis];
  }
  return view(numbers, call.shape(), strides);
}

/// From the first to the last element that may be its window's maximum: any of a tie will do.
Lazy places_of(const Call& call, const Lazy& values, const Lazy& maxima) {
  const Lazy numbers = windows(call, pixel_numbers(call), -1);
  const auto candidates = [&](int64_t otherwise) {
    return map_each(DType::int64, {less(values, maxima), numbers}, [otherwise](TileOperands in, int64_t i) {
      const IntegerRange number = in[1]->integer(i);
      return in[0]->real(i).low == 0 && number.low >= 0 ? number : IntegerRange::point(otherwise);
    });
  };
  return either(reduce_minimum(candidates(max_elements), {1}), reduce_maximum(candidates(-1), {1}));
}

Lazies max_pool(const Evaluation& x) {
  const Lazy values =
      windows(x, x[0], is_float(x.dtype()) ? -infinity : static_cast<double>(lowest_integer(x.dtype())));
  Lazies results = reduce_maximum(values, {1});
  if (x.result_count() > 1) results.push_back(places_of(x, values, results[0]));
  const Tensor counts = tap_counts(x, false);
  for (Lazy& result : results) result = unless_empty(reshaped(result, x.result().shape), counts);
  return results;
}

void draw_max_pool(Draw& draw) {
  draw_pool(draw);
  // Among few distinct values most windows hold a tie, which leaves their indices open.
  const bool indices =
      draw.choices().chance(is_float(draw.dtype()) ? 0.4 : 0.04) || draw.wished("storage_order");
  draw.results(indices ? 2 : 1);
  draw.flag("storage_order", indices ? 0.4 : 0.05);
}

Types max_pool_type(const Call& call) {
  Types types = pool_type(call);
  const int64_t order = call.integer("storage_order");
  require(order == 0 || order == 1, "'storage_order' must be 0 or 1, not {}", order);
  if (call.result_count() > 1) types.push_back({DType::int64, types[0].shape});
  return types;
}

void draw_max_unpool(Draw& draw) {
  Choices& choices = draw.choices();
  const Shape shape = draw.operand_shaped(0, draw_image(draw, 0.25));
  Window window = draw_transposed_window(draw, spatial(shape), std::nullopt);
  const bool is_shaped = draw.sets("output_shape", draw.wished("pads") ? 0 : 0.3);
  if (!is_shaped) draw_cropping(draw, window);
  Shape result = joined({shape[0], shape[1]}, each(window, &WindowAxis::extent));
  if (is_shaped) result = draw.integers("output_shape", result);
  require(result.size() == shape.size(), "'output_shape' must have {} values, not {}", shape.size(), result);
  validate(result);

  // Each element gets a pixel of its own window that no other can get.
  Ints indices = first_integers(shape[0] * shape[1]);
  for (size_t i = 0; i < window.size(); ++i) {
    const WindowAxis& axis = window[i];
    const int64_t room = std::clamp<int64_t>(axis.taps - axis.before - axis.after, 1, axis.stride);
    for (const int64_t outer : std::exchange(indices, {})) {
      for (int64_t place = 0; place < axis.count; ++place)
        indices.push_back((outer * result[i + 2]) + (place * axis.stride) + choices.between(0, room - 1));
    }
  }
  draw.constant(1, Tensor::of_integers({DType::int64, shape}, indices));
}

/// The shape of the operand of the pooling that is undone.
Shape unpooled_shape(const Call& call) {
  Window window = transposed_window(call, spatial(call.shape()), call.integers("kernel_shape"));
  for (WindowAxis& axis : window) axis.extent = call.has(2) ? axis.covered() : axis.extent;
  return joined({call.shape()[0], call.shape()[1]}, each(window, &WindowAxis::extent));
}

Types max_unpool_type(const Call& call) {
  require_rank(call, 0, 3);
  require(call.shape(1) == call.shape(), "the indices must have shape {}, not {}", call.shape(),
          call.shape(1));
  const Shape shape = call.integers("output_shape", unpooled_shape(call));
  require(std::ssize(shape) == call.rank(), "'output_shape' must have {} values, not {}", call.rank(), shape);
  require(std::ranges::equal(shape | std::views::take(2), call.shape() | std::views::take(2)),
          "'output_shape' {} must have the batch and the channels of {}", shape, call.shape());
  return TensorType{call.dtype(), shape};
}

Lazy scattered(const Evaluation& x, const Shape& shape) {
  return whole({x.dtype(), shape}, {x[0], x[1]}, [](Intervals& out, TileOperands in) {
    std::vector<bool> written(out.size());
    for (int64_t i = 0; i < out.size(); ++i) out.set(i, Interval{});
    for (int64_t i = 0; i < in[0]->size(); ++i) {
      const IntegerRange index = in[1]->integer(i);
      if (index.low < 0 || index.high >= out.size()) {
        for (int64_t at = 0; at < out.size(); ++at) out.set(at, Interval::anything());
        return;
      }
      for (auto at = static_cast<int64_t>(index.low); at <= index.high; ++at) {
        if (!written[at] && index.is_point()) out.copy(at, *in[0], i);
        out.include(at, *in[0], i);
        written[at] = true;
      }
    }
  });
}

Lazies max_unpool(const Evaluation& x) {
  const Shape& shape = x.result().shape;
  const Shape least = unpooled_shape(x);
  const Lazy y = scattered(x, shape);
  if (least == shape || !std::ranges::equal(least, shape, std::less_equal{})) return y;
  // The text suggests that indices count in `output_shape`; the standard's own test counts them in the least
  // shape, and pads that.
  Lazy grown = scattered(x, least);
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    grown = padded(grown, axis, 0, shape[axis] - least[axis], scalar(x.dtype(), 0));
  return either(y, grown);
}

auto over_the_image(std::string_view reduction) {
  return [reduction](const Expansion& x) {
    return reduce_over(reduction, x[0], spatial(first_integers(x.rank())));
  };
}

Operator lp(Operator op) {
  op.draw = [draw_operand = op.draw](Draw& draw) {
    draw_operand(draw);
    draw.integer("p", draw.choices().pick({1, 2, 2, 3, 4}));
  };
  op.infer = [infer = op.infer](const Call& call) {
    require(call.integer("p") >= 1, "'p' must be 1 or more, not {}", call.integer("p"));
    return infer(call);
  };
  op.reference = lp_pool;
  op.terms = window_size;
  return op;
}

}  // namespace

std::vector<Operator> pooling() {
  return {
      {.name = "MaxPool",
       .draw = draw_max_pool,
       .domain = keeps_values,
       .infer = max_pool_type,
       .reference = max_pool},
      {.name = "GlobalMaxPool",
       .draw = draw_global_pool,
       .domain = keeps_values,
       .infer = global_pool_type,
       .reference = max_pool,
       .decomposition = over_the_image("ReduceMax")},
      {.name = "AveragePool",
       .draw =
           [](Draw& draw) {
             draw_pool(draw);
             draw.flag("count_include_pad");
           },
       .domain = keeps_sign,
       .infer = pool_type,
       .reference = average_pool,
       .terms = window_size},
      {.name = "GlobalAveragePool",
       .draw = draw_global_pool,
       .domain = keeps_sign,
       .infer = global_pool_type,
       .reference = average_pool,
       .decomposition = over_the_image("ReduceMean"),
       .terms = window_size},
      lp({.name = "LpPool", .draw = draw_pool, .infer = pool_type}),
      lp({.name = "GlobalLpPool", .draw = draw_global_pool, .infer = global_pool_type}),
      {.name = "MaxUnpool",
       .draw = draw_max_unpool,
       .domain =
           [](const Call& call, size_t operand, const Domain&) {
             return operand == 1 ? index_into(call.result().size()) & Domain{.low = 0} : Domain{};
           },
       .infer = max_unpool_type,
       .reference = max_unpool},
  };
}

}  // namespace opsmith::families
