// Operators that read or write at positions that an operand gives.
#include <algorithm>

#include "numerics/elementwise.h"
#include "numerics/movement.h"
#include "numerics/positions.h"
#include "numerics/scans.h"
#include "numerics/sums.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

constexpr ShapeLimits indexed_data{.min_rank = 1, .max_rank = 4, .may_be_empty = false, .axes = "axis"};

/// The share of the usual size for indices that each stand for so many elements.
double share_for(int64_t elements) { return 1 / static_cast<double>(std::max<int64_t>(elements, 1)); }

int64_t maybe_from_back(int64_t index, int64_t extent, Choices& choices) {
  return choices.chance(0.3) ? index - extent : index;
}

Domain along_axis(const Call& call, size_t operand, const Domain& result) {
  return operand == 1 ? index_into(call.shape()[call.axis(call.rank())]) : result;
}

void require_elements_to_index(const Call& call, int64_t axis) {
  require(call.shape()[axis] > 0 || call.type(1).size() == 0, "axis {} of {} has no element to index", axis,
          call.shape());
}

Operator gather() {
  return {
      .name = "Gather",
      .draw =
          [](Draw& draw) {
            const Shape data = draw.operand(0, indexed_data);
            const int64_t extent = std::max<int64_t>(data[draw.axis(std::ssize(data))], 1);
            draw.operand(1, {.max_rank = 3, .share = share_for(element_count(data) / extent)});
          },
      .domain = along_axis,
      .infer =
          [](const Call& call) {
            const int64_t axis = call.axis(call.rank());
            require_elements_to_index(call, axis);
            TensorType type = call.type(0);
            type.shape.insert(type.shape.erase(type.shape.begin() + axis), call.shape(1).begin(),
                              call.shape(1).end());
            return type;
          },
      .reference =
          [](const Evaluation& x) { return reshaped(taken(x[0], x.axis(x.rank()), x[1]), x.result().shape); },
  };
}

// Indices of single elements: each replaces its own coordinate along one axis.

/// Gives the shape of the indices.
Shape draw_element_indices(Draw& draw, bool distinct) {
  Choices& choices = draw.choices();
  const Shape data = draw.operand(0, indexed_data);
  const int64_t axis = draw.axis(std::ssize(data));
  const int64_t extent = data[axis];
  Shape shape = data;
  for (int64_t& own : shape) own = own > 0 && choices.chance(0.25) ? draw.extent(own) : own;
  shape[axis] = extent == 0 || choices.chance(0.03) ? 0 : draw.extent(distinct ? extent : extent + 8);
  shape = draw.operand_shaped(1, shape);
  if (!distinct || shape.size() != data.size() || extent == 0) return shape;

  const Tensor indices({draw.dtype(1), shape});
  const int64_t inner = strides_of(shape)[axis];
  Ints targets = first_integers(extent);
  for (int64_t line = 0; line * shape[axis] < indices.size(); ++line) {
    choices.shuffle(targets);
    for (int64_t i = 0; i < shape[axis]; ++i) {
      indices.set_integer((((line / inner * shape[axis]) + i) * inner) + (line % inner),
                          maybe_from_back(targets[i % extent], extent, choices));
    }
  }
  return draw.fixed(1, indices, 0.5).shape();
}

void check_element_indices(const Call& call) {
  const int64_t axis = call.axis(call.rank());
  require_rank(call, 1, call.rank(), call.rank());
  require_elements_to_index(call, axis);
  for (int64_t other = 0; other < call.rank(); ++other) {
    require(other == axis || call.shape(1)[other] <= call.shape()[other],
            "indices {} may exceed data {} only along axis {}", call.shape(1), call.shape(), axis);
  }
}

Lazy element_positions(const Evaluation& x) {
  const int64_t axis = x.axis(x.rank());
  Ints strides = strides_of(x.shape());
  const int64_t stride = std::exchange(strides[axis], 0);
  return advanced(offsets(x.shape(1), strides), x[1], x.shape()[axis], stride);
}

Operator gather_elements() {
  return {
      .name = "GatherElements",
      .draw = [](Draw& draw) { draw_element_indices(draw, false); },
      .domain = along_axis,
      .infer =
          [](const Call& call) {
            check_element_indices(call);
            return TensorType{call.dtype(), call.shape(1)};
          },
      .reference =
          [](const Evaluation& x) {
            return reshaped(taken(as_rows(x[0], x.rank()), 0, element_positions(x)), x.shape(1));
          },
  };
}

// Indices of slices: their last axis holds a tuple of coordinates.

/// One slice of `data` for each tuple.
Shape slices_shape(const Shape& data, const Shape& indices, int64_t batch_axes) {
  require(batch_axes >= 0 && batch_axes < std::min(std::ssize(data), std::ssize(indices)),
          "data {} and indices {} must each have more than {} axes", data, indices, batch_axes);
  require(std::equal(data.begin(), data.begin() + batch_axes, indices.begin()),
          "data {} and indices {} must agree in their {} batch axes", data, indices, batch_axes);
  require(indices.back() <= std::ssize(data) - batch_axes, "tuples of {} indices are too long for data {}",
          indices.back(), data);
  Shape shape(indices.begin(), indices.end() - 1);
  shape.insert(shape.end(), data.begin() + batch_axes + indices.back(), data.end());
  return shape;
}

Shape checked_slices_shape(const Call& call) {
  const int64_t batch_axes = call.integer("batch_dims", 0);
  Shape shape = slices_shape(call.shape(), call.shape(1), batch_axes);
  for (int64_t i = 0; i < call.shape(1).back(); ++i) require_elements_to_index(call, batch_axes + i);
  return shape;
}

/// Gives the shape of the slices.
Shape draw_tuple_indices(Draw& draw, bool distinct) {
  Choices& choices = draw.choices();
  const bool has_batches = draw.has("batch_dims");
  const bool is_wished = has_batches && draw.wished("batch_dims") != nullptr;
  int64_t batch_axes = is_wished ? draw.integer("batch_dims", 0) : 0;
  require(batch_axes >= 0 && batch_axes < int64_t{max_rank}, "batch_dims {} is no count of axes", batch_axes);
  const Shape data = draw.operand(0, {.min_rank = batch_axes + 1, .max_rank = 4, .may_be_empty = false});
  if (has_batches && !is_wished)
    batch_axes = draw.integer("batch_dims", choices.between(0, std::ssize(data) - 1));

  const auto unbatched = std::span(data).subspan(batch_axes);
  const int64_t length = choices.between(1, std::ssize(unbatched));
  const int64_t room = element_count(unbatched.first(length));
  Shape shape(data.begin(), data.begin() + batch_axes);
  for (int64_t axes = choices.between(0, 2), left = distinct ? room : room + 4; axes > 0; --axes) {
    shape.push_back(choices.chance(0.03) ? 0 : draw.extent(left));
    left /= std::max<int64_t>(shape.back(), 1);
  }
  shape.push_back(length);
  shape = draw.operand_shaped(1, shape);
  const Shape slices = slices_shape(data, shape, batch_axes);

  // An input's domain is one range, so only fixed tuples reach the far end of each axis.
  const Shape indexed(unbatched.begin(), unbatched.begin() + shape.back());
  if ((!distinct && choices.chance(0.4)) || element_count(indexed) == 0) return slices;
  Ints targets = first_integers(element_count(indexed));
  choices.shuffle(targets);
  Ints indices;
  for (size_t tuple = 0; std::ssize(indices) < element_count(shape); ++tuple) {
    const int64_t target = distinct ? targets[tuple % targets.size()] : choices.pick(targets);
    for (size_t axis = 0; const int64_t index : coordinates_of(target, indexed))
      indices.push_back(maybe_from_back(index, indexed[axis++], choices));
  }
  draw.fixed(1, Tensor::of_integers({DType::int64, shape}, indices), 0.5);
  return slices;
}

Domain inside_every_indexed_axis(const Call& call, size_t operand, const Domain& result) {
  if (operand != 1 || call.shape(1).back() == 0) return result;
  return index_into(
      std::ranges::min(std::span(call.shape()).subspan(call.integer("batch_dims", 0), call.shape(1).back())));
}

/// The first axis of the data that a slice takes whole.
int64_t slice_axis(const Call& call) { return call.integer("batch_dims", 0) + call.shape(1).back(); }

Lazy tuple_positions(const Evaluation& x) {
  const int64_t batch_axes = x.integer("batch_dims", 0);
  const Ints strides = strides_of({x.shape().begin(), x.shape().begin() + slice_axis(x)});
  const Shape tuples(x.shape(1).begin(), x.shape(1).end() - 1);
  Ints batch_strides(strides.begin(), strides.begin() + batch_axes);
  batch_strides.resize(tuples.size());
  Ints tuple_strides = strides_of(x.shape(1));
  tuple_strides.pop_back();
  Lazy positions = offsets(tuples, batch_strides);
  for (int64_t axis = batch_axes; axis < slice_axis(x); ++axis) {
    positions = advanced(positions, view(x[1], tuples, tuple_strides, axis - batch_axes), x.shape()[axis],
                         strides[axis]);
  }
  return positions;
}

Operator gather_nd() {
  return {
      .name = "GatherND",
      .draw = [](Draw& draw) { draw_tuple_indices(draw, false); },
      .domain = inside_every_indexed_axis,
      .infer =
          [](const Call& call) {
            TensorType type{call.dtype(), checked_slices_shape(call)};
            require(call.shape(1).back() > 0, "the tuples of indices {} are empty", call.shape(1));
            return type;
          },
      .reference =
          [](const Evaluation& x) {
            return reshaped(taken(as_rows(x[0], slice_axis(x)), 0, tuple_positions(x)), x.result().shape);
          },
  };
}

// Scatters.

Strings reductions_in(int opset) {
  if (opset < 18) return {"none", "add", "mul"};
  return {"none", "add", "mul", "max", "min"};
}

std::string reduction_of(const Call& call) { return call.has("reduction") ? call.text("reduction") : "none"; }

/// Whether the indices must be distinct.
bool draw_reduction(Draw& draw) {
  if (!draw.has("reduction")) return true;
  // The specification does not say how bools add up.
  const bool is_numeric = draw.dtype() != DType::boolean;
  return draw.text("reduction", is_numeric ? draw.choices().pick(reductions_in(draw.opset())) : "none") ==
         "none";
}

Types scatter_type(const Call& call, const Shape& updates) {
  require(std::ranges::contains(reductions_in(call.opset()), reduction_of(call)),
          "reduction '{}' is not one of {}", reduction_of(call),
          fmt::join(reductions_in(call.opset()), ", "));
  require(call.shape(2) == updates, "updates must have shape {}, not {}", updates, call.shape(2));
  return call.type(0);
}

Merge merge_of(const Evaluation& x) {
  std::string reduction = reduction_of(x);
  if (reduction == "none") return replacement();
  if (x.dtype() == DType::boolean) reduction = reduction == "add" || reduction == "max" ? "max" : "min";
  // Each partial result is written to the output, in the output's type.
  Profile profile = x.profile();
  profile.half_accumulators = true;
  return {[reduction, profile](const Lazy& terms) {
    if (reduction == "add") return reduce_sum(terms, {1}, profile);
    if (reduction == "mul") return reduce_product(terms, {1}, profile);
    return reduction == "max" ? reduce_maximum(terms, {1}) : reduce_minimum(terms, {1});
  }};
}

/// `axis` is the first that each position takes whole.
Lazy scatter(const Evaluation& x, int64_t axis, const Lazy& positions, const Lazy& updates, Merge merge) {
  const Lazy rows = as_rows(x[0], axis);
  return reshaped(
      scattered(rows, positions, reshaped(updates, {positions->size(), rows->shape()[1]}), std::move(merge)),
      x.shape());
}

/// If updates are spread evenly.
int64_t scatter_terms(const Call& call) {
  return reduction_of(call) == "add" ? 2 + (call.type(2).size() / std::max<int64_t>(call.type(0).size(), 1))
                                     : 1;
}

Operator scatter_elements() {
  return {
      .name = "ScatterElements",
      .draw = [](Draw& draw) { draw.operand_shaped(2, draw_element_indices(draw, draw_reduction(draw))); },
      .domain = along_axis,
      .infer =
          [](const Call& call) {
            check_element_indices(call);
            return scatter_type(call, call.shape(1));
          },
      .reference =
          [](const Evaluation& x) { return scatter(x, x.rank(), element_positions(x), x[2], merge_of(x)); },
      .terms = scatter_terms,
  };
}

Operator scatter_nd() {
  return {
      .name = "ScatterND",
      .draw = [](Draw& draw) { draw.operand_shaped(2, draw_tuple_indices(draw, draw_reduction(draw))); },
      .domain = inside_every_indexed_axis,
      .infer = [](const Call& call) { return scatter_type(call, checked_slices_shape(call)); },
      .reference =
          [](const Evaluation& x) {
            return scatter(x, slice_axis(x), tuple_positions(x), x[2], merge_of(x));
          },
      .terms = scatter_terms,
  };
}

void draw_tensor_scatter(Draw& draw) {
  Choices& choices = draw.choices();
  Shape shape = draw.operand(0, {.min_rank = 2, .max_rank = 4, .may_be_empty = false, .axes = "axis"});
  const int64_t rank = std::ssize(shape);
  const int64_t axis = normalize_axis(
      draw.integer("axis", maybe_from_back(choices.between(1, rank - 1), rank, choices)), rank);
  // The specification's text wraps the sequence index, and its pseudocode those before it too.
  const bool both_agree = std::ranges::max(std::span(shape).first(axis + 1)) == shape[axis];
  draw.text("mode", both_agree && choices.chance(0.7) ? "circular" : "linear");
  shape[axis] = draw.extent(shape[axis]);
  draw.operand_shaped(1, shape);
  if (draw.includes(2, 0.75)) draw.operand_shaped(2, {shape[0]});
}

Types tensor_scatter_type(const Call& call) {
  const int64_t axis = call.axis(call.rank());
  require(axis > 0, "axis cannot be the batch axis");
  require(call.text("mode") == "linear" || call.text("mode") == "circular",
          "mode '{}' is not linear or circular", call.text("mode"));
  Shape largest = call.shape();
  if (call.rank(1) == call.rank()) largest[axis] = std::min(largest[axis], call.shape(1)[axis]);
  require(call.shape(1) == largest, "update {} must be like past_cache {}, but may be shorter along axis {}",
          call.shape(1), call.shape(), axis);
  require(!call.has(2) || call.shape(2) == Shape{call.shape()[0]}, "write_indices must have shape [{}]",
          call.shape()[0]);
  return call.type(0);
}

Lazy sequence_positions(const Evaluation& x) {
  const int64_t axis = x.axis(x.rank());
  const int64_t extent = x.shape()[axis];
  const Shape shape(x.shape(1).begin(), x.shape(1).begin() + axis + 1);
  Ints strides = strides_of({x.shape().begin(), x.shape().begin() + axis + 1});
  if (!x.has(2)) return offsets(shape, strides);
  strides.back() = 0;
  const Lazy steps = map_each(
      DType::int64,
      {taken(x[2], 0, coordinates(shape, 0)), reshaped(coordinates(shape, axis), {element_count(shape)})},
      [extent, wraps = x.text("mode") == "circular"](TileOperands in, int64_t i) {
        const Int128 step = in[0]->integer(i).low + in[1]->integer(i).low;
        const bool is_known = in[0]->integer(i).is_point() && (wraps || (step >= 0 && step < extent));
        return is_known ? IntegerRange::point(step % extent) : IntegerRange::anything(DType::int64);
      });
  return advanced(offsets(shape, strides), reshaped(steps, shape), extent, 1);
}

Operator tensor_scatter() {
  return {
      .name = "TensorScatter",
      .draw = draw_tensor_scatter,
      .domain =
          [](const Call& call, size_t operand, const Domain& result) {
            const int64_t axis = call.axis(call.rank());
            const int64_t last = call.text("mode") == "circular" ? 3 * call.shape()[axis]
                                                                 : call.shape()[axis] - call.shape(1)[axis];
            return operand == 2 ? Domain{.low = 0, .high = static_cast<double>(last), .binding = true}
                                : result;
          },
      .infer = tensor_scatter_type,
      .reference =
          [](const Evaluation& x) {
            return scatter(x, x.axis(x.rank()) + 1, sequence_positions(x), x[1], replacement());
          },
  };
}

}  // namespace

std::vector<Operator> indexing() {
  return {gather(), gather_elements(), gather_nd(), scatter_elements(), scatter_nd(), tensor_scatter()};
}

}  // namespace opsmith::families
