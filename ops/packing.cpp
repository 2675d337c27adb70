#include "ops/packing.h"

#include <algorithm>
#include <functional>

#include "graph/errors.h"

namespace opsmith {
namespace {

/// The stored dimensions in the order that puts each logical axis's together, outermost first.
Ints logical_order(const Layout& layout, std::string_view axes, int64_t stored_rank) {
  const int64_t leading = stored_rank - std::ssize(layout.dimensions);
  Ints order = first_integers(stored_rank);
  std::ranges::stable_sort(order.begin() + leading, order.end(), {}, [&](int64_t dimension) {
    return axes.rfind(layout.dimensions[dimension - leading].axis);
  });
  return order;
}

}  // namespace

Term pad(const Term& x, const Ints& before, const Ints& after, double value) {
  Ints pads = before;
  pads.append_range(after);
  if (std::ranges::all_of(pads, std::logical_not{})) return x;
  const Term amounts = x.constant(Tensor::of_integers({DType::int64, {std::ssize(pads)}}, pads));
  return value == 0 ? node("Pad", {x, amounts}) : node("Pad", {x, amounts, x.scalar(value)});
}

Term crop(const Term& x, const Shape& shape) {
  if (shape == x.shape()) return x;
  return node("Slice", {x}, {{"starts", Ints(shape.size())}, {"ends", shape}});
}

Term pack(const Term& x, std::string_view axes, const Layout& layout) {
  const Shape stored = layout.stored_shape(x.shape(), axes);
  Ints padding = layout.padded_shape(stored, axes);
  std::ranges::transform(padding, x.shape(), padding.begin(), std::minus{});

  const Ints order = logical_order(layout, axes, std::ssize(stored));
  Shape split;
  Ints permutation(order.size());
  for (const int64_t dimension : order) {
    permutation[dimension] = std::ssize(split);
    split.push_back(stored[dimension]);
  }
  return transpose(reshape(pad(x, Ints(padding.size()), padding), split), permutation);
}

Term unpack(const Term& stored, const Layout& layout, std::string_view axes) {
  const Shape padded = layout.fitted_to(stored.shape()).padded_shape(stored.shape(), axes);
  return reshape(transpose(stored, logical_order(layout, axes, stored.rank())), padded);
}

Term unpack(const Term& stored, const Layout& layout, std::string_view axes, const Shape& shape) {
  require(layout.fitted_to(stored.shape()).stored_shape(shape, axes) == stored.shape(),
          "shape {} is not {} in layout {}", stored.shape(), shape, to_string(layout));
  return crop(unpack(stored, layout, axes), shape);
}

}  // namespace opsmith
