#include <algorithm>

#include "ops/akg_rules.h"
#include "ops/packing.h"

namespace opsmith::families {
namespace {

using namespace akg;

using enum AttributeKind;

/// Entry i of begin, end and strides is about axis i, and so is bit i of each mask.
Terms strided_slice(const Call& call, const Operands& x) {
  Ints begin = call.integers("begin");
  Ints end = call.integers("end");
  Ints strides = call.integers("strides", Ints(begin.size(), 1));
  require(std::ssize(begin) <= call.rank() && end.size() == begin.size() && strides.size() == begin.size(),
          "begin, end and strides must be equally long, and no longer than shape {}", call.shape());
  const auto is_set = [&](std::string_view mask, size_t axis) {
    return axis < begin.size() && (static_cast<uint64_t>(call.integer(mask)) >> axis & 1U) != 0;
  };
  for (size_t axis = 0; axis < begin.size(); ++axis) {
    const bool is_whole = is_set("ellipsis_mask", axis) || is_set("new_axis_mask", axis);
    if (is_whole) strides[axis] = 1;
    if (is_whole || is_set("begin_mask", axis)) begin[axis] = strides[axis] > 0 ? 0 : -1;
    if (is_whole || is_set("end_mask", axis))
      end[axis] = strides[axis] > 0 ? call.shape()[axis] : -call.shape()[axis] - 1;
    if (!is_set("shrink_axis_mask", axis)) continue;
    const int64_t extent = call.shape()[axis];
    require(begin[axis] >= -extent && begin[axis] < extent, "index {} is out of range for extent {}",
            begin[axis], extent);
    begin[axis] = (begin[axis] + extent) % extent;
    end[axis] = begin[axis] + 1;
    strides[axis] = 1;
  }
  if (begin.empty()) return x[0];
  const Term part = node(
      "Slice", {x[0]},
      {{"starts", begin}, {"ends", end}, {"axes", first_integers(std::ssize(begin))}, {"steps", strides}});
  Shape shape;
  for (size_t axis = 0; axis < call.shape().size(); ++axis) {
    if (is_set("new_axis_mask", axis)) shape.push_back(1);
    if (!is_set("shrink_axis_mask", axis)) shape.push_back(part.shape()[axis]);
  }
  return reshape(part, shape);
}

void draw_strided_slice(Draw& draw) {
  Choices& choices = draw.choices();
  const Shape shape = draw.operand(0, {.min_rank = 1, .may_be_empty = false});
  const Attribute* wished = draw.wished("begin");
  const size_t count = wished == nullptr
                           ? shape.size()
                           : std::min(shape.size(), std::get<Ints>(convert(*wished, integers)).size());
  Ints begin;
  Ints end;
  Ints strides;
  for (size_t axis = 0; axis < count; ++axis) {
    const int64_t low = choices.between(0, shape[axis] / 3);
    const int64_t high = shape[axis] - 1 - choices.between(0, shape[axis] / 3);
    strides.push_back(choices.pick({1, 1, 2, -1, -3}));
    begin.push_back(strides.back() > 0 ? low : high);
    end.push_back(strides.back() > 0 ? high + 1 : low - shape[axis] - 1);
  }
  draw.integers("begin", begin);
  draw.integers("end", end);
  draw.integers("strides", strides);
  for (const char* mask : {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"}) {
    if (draw.sets(mask, 0.2)) draw.integer(mask, int64_t{1} << choices.below(shape.size()));
  }
}

/// A scan in log2(extent) steps, each of which multiplies by the products so far, twice as far back.
Terms cumulative_product(const Call& call, const Operands& x) {
  const int64_t axis = call.axis(call.rank());
  const int64_t extent = call.shape()[axis];
  const auto shifted = [&](const Term& products, int64_t distance) {
    const Ints none(call.rank());
    Ints amount = none;
    amount[axis] = distance;
    return call.flag("reverse") ? pad(slice(products, axis, distance, extent), none, amount, 1)
                                : pad(slice(products, axis, 0, extent - distance), amount, none, 1);
  };
  if (call.flag("exclusive") && extent <= 1) return expand(x[0].scalar(1), call.shape());
  Term products = call.flag("exclusive") ? shifted(x[0], 1) : x[0];
  for (int64_t distance = 1; distance < extent; distance *= 2)
    products = products * shifted(products, distance);
  return products;
}

void draw_scan(Draw& draw) {
  draw.axis(std::ssize(draw.operand(0, {.min_rank = 1, .axes = "axis", .share = 0.25})));
  draw.flag("exclusive");
  draw.flag("reverse");
}

Terms select_hot(const Call& call, const Operands& x) {
  constexpr int64_t deepest = 1 << 24;
  const int64_t depth = call.integer("depth");
  require(depth > 0 && depth <= deepest, "depth must be from 1 to {}, not {}", deepest, depth);
  require(call.type(1).size() == 1 && call.type(2).size() == 1, "on and off must be single values");
  const int64_t axis = call.axis(call.rank() + 1);
  Shape spread = call.shape();
  spread.insert(spread.begin() + axis, 1);
  Shape along(spread.size() - axis, 1);
  along.front() = depth;
  const Term classes = x[0].constant(Tensor::of_integers({x[0].dtype(), along}, first_integers(depth)));
  return node("Where",
              {node("Equal", {reshape(x[0], spread), classes}), reshape(x[1], {}), reshape(x[2], {})});
}

void draw_select_hot(Draw& draw) {
  const Shape shape = draw.operand(0, {.max_rank = 3, .axes = "axis", .share = 0.125});
  draw.operand_shaped(1, {});
  draw.operand_shaped(2, {});
  draw.integer("depth", draw.extent(16));
  draw.axis(std::ssize(shape) + 1);
}

Domain hot_classes(const Call& call, size_t operand, const Domain& result) {
  return operand == 0 ? Domain{.low = -1, .high = static_cast<double>(call.integer("depth") - 1)} : result;
}

Terms scatter_add(const Call& call, const Operands& x) {
  const Term positions = call.rank(1) == 1 ? reshape(x[1], {call.shape(1)[0], 1}) : x[1];
  return node("ScatterND", {x[0], cast(positions, DType::int64), x[2]}, {{"reduction", "add"}});
}

void draw_scatter_add(Draw& draw) {
  const Shape data = draw.operand(0, {.min_rank = 1, .max_rank = 4, .may_be_empty = false, .share = 0.25});
  Shape updates = draw.operand_shaped(1, {draw.extent(8), draw.choices().between(1, std::ssize(data))});
  if (updates.size() < 2) updates.push_back(1);
  const int64_t depth = std::min(updates.back(), std::ssize(data));
  updates.pop_back();
  updates.insert(updates.end(), data.begin() + depth, data.end());
  draw.operand_shaped(2, updates);
}

Domain scatter_positions(const Call& call, size_t operand, const Domain& result) {
  if (operand != 1) return keeps_sign(call, operand, result);
  const int64_t depth = call.rank(1) == 1 ? 1 : call.shape(1).back();
  return depth == 0 ? Domain{}
                    : position_below(*std::min_element(call.shape().begin(), call.shape().begin() + depth));
}

Terms segment_sum(const Call& call, const Operands& x) {
  return segment_sums(x[0], x[1], call.integer("num_segments"));
}

void draw_segment_sum(Draw& draw) {
  Shape ids = draw.operand(0, {.min_rank = 1, .max_rank = 4, .share = 0.25});
  ids.resize(draw.choices().between(1, std::ssize(ids)));
  draw.operand_shaped(1, ids);
  draw.integer("num_segments", draw.extent(8));
}

Signature scattering(Signature signature) {
  signature.since_opset = first_opset_that_scatters_sums;
  return with_indices(std::move(signature), {1});
}

int64_t scattered_terms(const Call& call) { return call.type(1).size() + 1; }

}  // namespace

std::vector<Operator> akg_indexing() {
  const FormalAttribute off = usually(int64_t{0});
  return {
      defined_by(strided_slice,
                 {.name = "StridedSlice",
                  .signature = uniform("x[begin:end:strides], where bit i of a mask is about axis i.", {"x"},
                                       storables(),
                                       {{"begin", required(integers)},
                                        {"end", required(integers)},
                                        {"strides", {.kind = integers}},
                                        {"begin_mask", off},
                                        {"end_mask", off},
                                        {"ellipsis_mask", off},
                                        {"new_axis_mask", off},
                                        {"shrink_axis_mask", off}}),
                  .draw = draw_strided_slice,
                  .domain = keeps_values}),
      defined_by(cumulative_product,
                 {.name = "CumulativeProduct",
                  .signature = uniform("AKG's CumProd, for opsets that lack ONNX's.", {"x"}, numbers(),
                                       {{"axis", off}, {"exclusive", off}, {"reverse", off}}),
                  .draw = draw_scan,
                  .domain = always({.low = 0.75, .high = 1.25})}),
      defined_by(select_hot, {.name = "SelectHot",
                              .signature = with_indices(
                                  uniform("AKG's OneHot: on where an index names the class, else off.",
                                          {"indices", "on", "off"}, numbers(),
                                          {{"depth", required(integer)}, {"axis", usually(int64_t{-1})}}),
                                  {0}),
                              .draw = draw_select_hot,
                              .domain = hot_classes}),
      defined_by(scatter_add,
                 {.name = "TensorScatterAdd",
                  .signature = scattering(uniform("x, with updates added at the coordinates in indices.",
                                                  {"x", "indices", "updates"}, numbers())),
                  .draw = draw_scatter_add,
                  .domain = scatter_positions,
                  .terms = scattered_terms}),
      defined_by(segment_sum, {.name = "UnsortedSegmentSum",
                               .signature = scattering(uniform(
                                   "Sums the rows of x that have the same segment id.", {"x", "segment_ids"},
                                   numbers(), {{"num_segments", required(integer)}})),
                               .draw = draw_segment_sum,
                               .domain =
                                   [](const Call& call, size_t operand, const Domain& /*result*/) {
                                     return operand == 1 ? position_below(call.integer("num_segments"))
                                                         : Domain{};
                                   },
                               .terms = scattered_terms}),
  };
}

}  // namespace opsmith::families
