// Operators whose shapes depend on their data, which must therefore be known before the graph runs.
#include <algorithm>
#include <map>

#include "numerics/leaf.h"
#include "numerics/movement.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

Tensor list_of(const Ints& values) {
  return Tensor::of_integers({DType::int64, {std::ssize(values)}}, values);
}

/// Elements out of `kinds` values, the first of which is zero. None is subnormal or NaN.
Tensor few_values(const TensorType& type, int64_t kinds, Choices& choices) {
  const Tensor tensor(type);
  const uint64_t seed = choices.bits();
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const uint64_t kind = choices.below(kinds);
    if (kind == 0) continue;
    Choices value(derive_seed(seed, kind));
    if (is_float(type.dtype)) {
      tensor.set_real(i, (value.chance(0.5) ? 1 : -1) * (0.125 + (4 * value.fraction())));
    } else {
      // Some differ from zero, and from one another, only in their high bits.
      const Int128 scale = Int128{1} << (value.chance(0.3) ? info(type.dtype).bits - 4 : 0);
      tensor.set_integer(i, type.dtype == DType::boolean ? 1 : value.between(-100, 100) * scale);
    }
  }
  return tensor;
}

Ints nonzero_positions(const Tensor& tensor) {
  Ints positions;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (tensor.real(i) != 0) positions.push_back(i);
  }
  return positions;
}

/// The shape as Compress and Unique see it, which is flat without an axis, and the axis.
std::pair<Shape, int64_t> sliced(const Call& call) {
  if (call.has("axis")) return {call.shape(), call.axis(call.rank())};
  return {{call.type(0).size()}, 0};
}

TensorType type_with_slices(const Call& call, size_t count) {
  auto [shape, axis] = sliced(call);
  shape[axis] = static_cast<int64_t>(count);
  return {call.dtype(), shape};
}

Lazy slices_at(const Evaluation& x, const Ints& positions) {
  const auto [shape, axis] = sliced(x);
  return taken(reshaped(x[0], shape), axis, exactly(list_of(positions)));
}

Operator compress() {
  return {
      .name = "Compress",
      .draw =
          [](Draw& draw) {
            Choices& choices = draw.choices();
            const Shape shape = draw.operand(0, {.min_rank = 1, .axes = "axis"});
            const int64_t extent =
                draw.sets("axis", 0.7) ? shape[draw.axis(std::ssize(shape))] : element_count(shape);
            const Shape length =
                draw.operand_shaped(1, {choices.chance(0.3) ? choices.between(0, extent) : extent});
            draw.fixed(1, few_values({DType::boolean, length}, choices.between(2, 4), choices), 0.7);
          },
      .domain = keeps_values,
      .infer =
          [](const Call& call) {
            require_rank(call, 0, 1);
            require_rank(call, 1, 1, 1);
            const Ints kept = nonzero_positions(call.contents(1));
            const auto [shape, axis] = sliced(call);
            require(kept.empty() || kept.back() < shape[axis], "condition selects past the last of {} slices",
                    shape[axis]);
            return type_with_slices(call, kept.size());
          },
      .reference = [](const Evaluation& x) { return slices_at(x, nonzero_positions(x.contents(1))); },
  };
}

Operator non_zero() {
  return {
      .name = "NonZero",
      .draw =
          [](Draw& draw) {
            const Shape shape = draw.operand(0, {.share = 0.5});
            const int64_t kinds = draw.choices().pick<int64_t>({1, 2, 2, 2, 3, 3, 5, 9, 100});
            draw.fixed(0, few_values({draw.dtype(), shape}, kinds, draw.choices()));
          },
      .infer =
          [](const Call& call) {
            return TensorType{DType::int64, {call.rank(), std::ssize(nonzero_positions(call.contents(0)))}};
          },
      .reference =
          [](const Evaluation& x) {
            const Ints strides = strides_of(x.shape());
            const Ints positions = nonzero_positions(x.contents(0));
            Ints indices;
            for (int64_t axis = 0; axis < x.rank(); ++axis) {
              for (const int64_t position : positions)
                indices.push_back(position / strides[axis] % x.shape()[axis]);
            }
            return exactly(Tensor::of_integers(x.result(), indices));
          },
  };
}

/// Unique's last three results.
struct Occurrences {
  Ints firsts;
  Ints inverse;
  Ints counts;
};

/// An integer that is ordered and equal as the element is.
Int128 order_key(const Tensor& tensor, int64_t i) {
  if (!is_float(tensor.dtype())) return tensor.integer(i);
  const double value = tensor.real(i);
  if (std::isnan(value)) fail<NoReference>("Unique: the specification does not say whether NaNs are equal");
  const auto magnitude = std::bit_cast<int64_t>(std::abs(value));
  return value < 0 ? -magnitude : magnitude;
}

Occurrences occurrences_of(const Call& call) {
  const Tensor data = call.contents(0);
  const auto [shape, axis] = sliced(call);
  if (data.size() == 0 && shape[axis] > 0)
    fail<NoReference>("Unique: it is unclear whether empty slices are equal");
  const int64_t inner = strides_of(shape)[axis];
  const int64_t count = shape[axis];
  const int64_t length = count == 0 ? 0 : data.size() / count;
  std::vector<Int128> keys(data.size());
  for (int64_t i = 0, size = data.size(); i < size; ++i)
    keys[(i / inner % count * length) + (i / inner / count * inner) + (i % inner)] = order_key(data, i);
  const auto precedes = [&](int64_t a, int64_t b) {
    return std::ranges::lexicographical_compare(std::span(keys).subspan(a * length, length),
                                                std::span(keys).subspan(b * length, length));
  };
  std::map<int64_t, Ints, decltype(precedes)> places(precedes);
  for (int64_t i = 0; i < count; ++i) places[i].push_back(i);
  std::vector<Ints> groups;
  for (auto& [first, group] : places) groups.push_back(std::move(group));
  if (!call.flag("sorted")) std::ranges::sort(groups);

  Occurrences found{.inverse = Ints(shape[axis])};
  for (const Ints& group : groups) {
    for (const int64_t place : group) found.inverse[place] = std::ssize(found.firsts);
    found.firsts.push_back(group.front());
    found.counts.push_back(std::ssize(group));
  }
  return found;
}

void draw_unique(Draw& draw) {
  Choices& choices = draw.choices();
  const bool has_axis = draw.sets("axis");
  // Slices repeat by chance only if they are short.
  const double share = has_axis && choices.chance(0.7) ? 0.005 : 0.25;
  const Shape shape = draw.operand(
      0, {.min_rank = 1, .max_rank = 4, .may_be_empty = !has_axis, .axes = "axis", .share = share});
  if (has_axis) draw.axis(std::ssize(shape));
  draw.fixed(0, few_values({draw.dtype(), shape}, has_axis ? 2 + choices.between(0, 1) : 1 + draw.extent(200),
                           choices));
  draw.flag("sorted");
  draw.results(choices.pick<size_t>({1, 2, 3, 4, 4, 4}));
}

Operator unique() {
  return {
      .name = "Unique",
      .draw = draw_unique,
      .infer =
          [](const Call& call) {
            const Occurrences found = occurrences_of(call);
            const TensorType per_value{DType::int64, {std::ssize(found.firsts)}};
            return Types{type_with_slices(call, found.firsts.size()),
                         per_value,
                         {DType::int64, {std::ssize(found.inverse)}},
                         per_value};
          },
      .reference =
          [](const Evaluation& x) {
            const Occurrences found = occurrences_of(x);
            return Lazies{slices_at(x, found.firsts), exactly(list_of(found.firsts)),
                          exactly(list_of(found.inverse)), exactly(list_of(found.counts))};
          },
  };
}

}  // namespace

std::vector<Operator> selection() { return {compress(), non_zero(), unique()}; }

}  // namespace opsmith::families
