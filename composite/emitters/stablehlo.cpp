// Operators in terms of the StableHLO specification, and of CHLO for the functions that it lacks.

#include <algorithm>
#include <ranges>

#include "composite/emitters/hlo_program.h"
#include "ops/convolution.h"
#include "ops/matmul.h"

namespace opsmith {
namespace {

using Op = const Emission<HloProgram>&;

constexpr std::string_view full_precision =
    "precision_config = [#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]";

Tensor scalar_of(DType dtype, double value) { return Tensor::filled({dtype, {}}, value); }

Ints range(int64_t from, int64_t to) { return std::views::iota(from, to) | std::ranges::to<Ints>(); }

/// One of the names of a 1-bit operation, or else of the arithmetic one.
std::string_view by_type(DType dtype, std::string_view logical, std::string_view arithmetic) {
  return dtype == DType::boolean ? logical : arithmetic;
}

Emitted mod(Op x) {
  HloProgram& p = x.program;
  Emitted rest = p.map("remainder", {x[0], x[1]});
  if (x.flag("fmod") || is_unsigned(x.dtype())) return rest;
  const Emitted signs_differ = p.compare("NE", p.compare("LT", rest, 0), p.compare("LT", x[1], 0));
  return p.select(p.map("and", {signs_differ, p.compare("NE", rest, 0)}), p.map("add", {rest, x[1]}), rest);
}

Emitted is_inf(Op x) {
  HloProgram& p = x.program;
  Emitted found = p.splat(x.result(), 0);
  for (const bool is_positive : {false, true}) {
    if (x.flag(is_positive ? "detect_positive" : "detect_negative"))
      found = p.map("or", {found, p.compare("EQ", x[0], p.constant(extreme_of(x.dtype(), is_positive)))});
  }
  return found;
}

/// max(x, 0) + ln(1 + e^-|x|)
Emitted softplus(Op x) {
  HloProgram& p = x.program;
  const Emitted wide = p.convert(x[0], accumulator_for(x.dtype()));
  const Emitted tail =
      p.map("log_plus_one", {p.map("exponential", {p.map("negate", {p.map("abs", {wide})})})});
  return p.convert(p.map("add", {p.map("maximum", {wide, p.splat(wide.type, 0)}), tail}), x.dtype());
}

Emitted accumulated(Op x, const std::function<Emitted(const Emitted&)>& accumulate) {
  return x.program.convert(accumulate(x.program.convert(x[0], accumulator_for(x.dtype()))), x.dtype());
}

Emitted extreme_over(HloProgram& p, const Emitted& x, const Ints& axes, bool greatest) {
  const std::string_view op =
      greatest ? by_type(x.dtype(), "or", "maximum") : by_type(x.dtype(), "and", "minimum");
  return p.reduce(op, x, axes, extreme_of(x.dtype(), !greatest));
}

Emitted position_of_extreme(Op x, bool greatest) {
  HloProgram& p = x.program;
  const int64_t axis = x.axis(x.rank());
  Shape kept = x.shape();
  kept[axis] = 1;
  Emitted is_extreme = p.compare("EQ", x[0], p.reshape(extreme_over(p, x[0], {axis}, greatest), kept));
  if (is_float(x.dtype())) is_extreme = p.map("or", {is_extreme, p.compare("NE", x[0], x[0])});
  const bool last = x.flag("select_last_index");
  const Emitted positions =
      p.apply("iota", {}, {DType::int64, x.shape()}, fmt::format("iota_dimension = {} : i64", axis));
  return extreme_over(p, p.select(is_extreme, positions, p.constant(extreme_of(DType::int64, !last))), {axis},
                      last);
}

/// A window that leaves each of these axes as it is.
Window unit_window(const Shape& shape) {
  Window window;
  for (const int64_t extent : shape) window.push_back({.extent = extent, .count = extent});
  return window;
}

Emitted cumulative(Op x, std::string_view op, double neutral) {
  if (x.result().size() == 0) return x[0];
  Window window = unit_window(x.shape());
  WindowAxis& axis = window[x.axis(x.rank())];
  const int64_t shift = x.flag("exclusive") ? 1 : 0;
  axis.taps = axis.extent;
  axis.before = x.flag("reverse") ? -shift : axis.extent - 1 + shift;
  axis.after = axis.extent - 1 - axis.before;
  return accumulated(x, [&](const Emitted& terms) {
    return x.program.reduce_window(op, terms, window, scalar_of(terms.dtype(), neutral));
  });
}

Window whole_pooling_window(Op x) {
  Window window = unit_window({x.shape()[0], x.shape()[1]});
  window.append_range(pooling_window(x));
  return window;
}

Emitted average_pool(Op x) {
  HloProgram& p = x.program;
  return accumulated(x, [&](const Emitted& terms) {
    const Tensor zero = scalar_of(terms.dtype(), 0);
    Window window = whole_pooling_window(x);
    const Emitted sums = p.reduce_window("add", terms, window, zero);
    // The same window over ones counts the taps.
    window.erase(window.begin(), window.begin() + 2);
    for (WindowAxis& axis : window) {
      if (!x.flag("count_include_pad")) continue;
      axis.extent += std::max<int64_t>(axis.before, 0) + std::max<int64_t>(axis.after, 0);
      axis.before = std::min<int64_t>(axis.before, 0);
    }
    const Emitted ones = p.splat({terms.dtype(), each(window, &WindowAxis::extent)}, 1);
    return p.map("divide", {sums, p.reduce_window("add", ones, window, zero)});
  });
}

Emitted matmul(Op x) {
  HloProgram& p = x.program;
  const auto [a, b] = as_matrices(x.shape(0), x.shape(1));
  const Shape batch = broadcast_shapes({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
  const auto batched = [&](const Emitted& operand, const Shape& shape) {
    return p.broadcast(p.reshape(operand, shape), joined(batch, {shape.end() - 2, shape.end()}));
  };
  const auto rank = std::ssize(batch);
  const std::string numbers = fmt::format(
      "dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = {0}, rhs_batching_dimensions = {0}, "
      "lhs_contracting_dimensions = [{1}], rhs_contracting_dimensions = [{2}]>, {3}",
      first_integers(rank), rank + 1, rank, full_precision);
  return p.convert(p.apply("dot_general", {batched(x[0], a), batched(x[1], b)},
                           {accumulator_for(x.dtype()), joined(batch, {a.end()[-2], b.back()})}, numbers),
                   x.dtype());
}

/// `window` slides over the image once `spread` minus one zeros stand between its pixels.
Emitted convolve(Op x, const Emitted& filter, const Window& window, const Ints& spread) {
  HloProgram& p = x.program;
  const std::string attributes = fmt::format(
      "dimension_numbers = #stablehlo.conv<[b, f, {0}]x[o, i, {0}]->[b, f, {0}]>, feature_group_count = {1} "
      ": "
      "i64, batch_group_count = 1 : i64, {2}, {3}, {4}, {5}, {6}",
      fmt::join(first_integers(std::ssize(window)), ", "), x.integer("group"),
      hlo_array("window_strides", each(window, &WindowAxis::stride)), hlo_array("lhs_dilation", spread),
      hlo_array("rhs_dilation", each(window, &WindowAxis::dilation)), hlo_padding(window), full_precision);
  Emitted sums =
      p.apply("convolution", {x[0], filter}, {accumulator_for(x.dtype()), x.result().shape}, attributes);
  if (x.has(2)) {
    const Emitted bias = p.reshape(x[2], joined(x.shape(2), Shape(window.size(), 1)));
    sums = p.map("add", {sums, p.convert(bias, sums.dtype())});
  }
  return p.convert(sums, x.dtype());
}

Emitted transpose(HloProgram& p, const Emitted& x, const Ints& permutation) {
  TensorType result{x.dtype(), {}};
  for (const int64_t axis : permutation) result.shape.push_back(x.shape()[axis]);
  return p.apply("transpose", {x}, result, hlo_array("permutation", permutation));
}

Emitted conv_transpose(Op x) {
  HloProgram& p = x.program;
  Window window = conv_transpose_window(x);
  const Ints spread = each(window, &WindowAxis::stride);
  for (WindowAxis& axis : window) {
    axis = {.extent = std::max<int64_t>(((axis.count - 1) * axis.stride) + 1, 0),
            .taps = axis.taps,
            .dilation = axis.dilation,
            .before = axis.span() - 1 - axis.before,
            .count = axis.extent};
  }
  const int64_t groups = x.integer("group");
  const int64_t channels = x.shape(1)[0] / groups;
  const Shape taps = spatial(x.shape(1));
  Emitted filter = p.reshape(x[1], joined({groups, channels, x.shape(1)[1]}, taps));
  filter = transpose(p, filter, joined({0, 2, 1}, range(3, x.rank() + 1)));
  filter = p.reshape(filter, joined({groups * x.shape(1)[1], channels}, taps));
  return convolve(x, p.apply("reverse", {filter}, filter.type, hlo_array("dimensions", range(2, x.rank()))),
                  window, spread);
}

/// Indices that count from the back, counted from the front. `extents` lie along their last axis.
Emitted from_front(HloProgram& p, const Emitted& indices, const Ints& extents) {
  const Shape shape = extents.size() == 1 ? Shape{} : Shape{std::ssize(extents)};
  const Emitted ends = p.constant(Tensor::of_integers({indices.dtype(), shape}, extents));
  return p.select(p.compare("LT", indices, 0), p.map("add", {indices, ends}), indices);
}

struct Gathering {
  Ints offsets;  ///< The axes of the result that run along a slice.
  Ints indexed;
  Ints batch;  ///< The same axes of the data and of the indices.
  int64_t vector_axis = 0;
};

Emitted gather(HloProgram& p, const Emitted& data, const Emitted& indices, const Gathering& how,
               const Shape& result) {
  if (element_count(result) == 0) return p.splat({data.dtype(), result}, 0);
  Shape sizes = data.shape();
  for (const int64_t axis : joined(how.indexed, how.batch)) sizes[axis] = 1;
  return p.apply(
      "gather", {data, indices}, {data.dtype(), result},
      fmt::format("dimension_numbers = #stablehlo.gather<offset_dims = {0}, collapsed_slice_dims = {1}, "
                  "operand_batching_dims = {2}, start_indices_batching_dims = {2}, start_index_map = "
                  "{1}, index_vector_dim = {3}>, {4}",
                  how.offsets, how.indexed, how.batch, how.vector_axis, hlo_array("slice_sizes", sizes)));
}

Emitted take(HloProgram& p, const Emitted& data, const Emitted& indices, int64_t axis) {
  Shape result = data.shape();
  result.insert_range(result.erase(result.begin() + axis), indices.shape());
  const int64_t rank = indices.type.rank();
  return gather(p, data, indices,
                {joined(range(0, axis), range(axis + rank, std::ssize(result))), {axis}, {}, rank}, result);
}

Emitted gather_elements(Op x) {
  HloProgram& p = x.program;
  const int64_t axis = x.axis(x.rank());
  std::vector<Run> runs;
  for (int64_t i = 0; i < x.rank(); ++i) runs.push_back({0, x.shape(i == axis ? 0 : 1)[i]});
  return gather(p, p.slice(x[0], runs), from_front(p, x[1], {x.shape()[axis]}),
                {{}, {axis}, joined(range(0, axis), range(axis + 1, x.rank())), x.rank()}, x.shape(1));
}

Emitted gather_nd(Op x) {
  const int64_t first = x.integer("batch_dims");
  const int64_t end = first + x.shape(1).back();
  const Emitted indices = from_front(x.program, x[1], {x.shape().begin() + first, x.shape().begin() + end});
  return gather(x.program, x[0], indices,
                {range(x.rank(1) - 1, x.result().rank()), range(first, end), range(0, first), x.rank(1) - 1},
                x.result().shape);
}

Emitted scatter_nd(Op x) {
  HloProgram& p = x.program;
  static const std::map<std::string, std::pair<std::string_view, std::string_view>> combiners = {
      {"none", {}},
      {"add", {"or", "add"}},
      {"mul", {"and", "multiply"}},
      {"max", {"or", "maximum"}},
      {"min", {"and", "minimum"}}};
  const auto [logical, arithmetic] = combiners.at(x.has("reduction") ? x.text("reduction") : "none");
  const int64_t depth = x.shape(1).back();
  return accumulated(x, [&](const Emitted& data) {
    return p.apply(
        "scatter",
        {data, from_front(p, x[1], {x.shape().begin(), x.shape().begin() + depth}),
         p.convert(x[2], data.dtype())},
        data.type,
        fmt::format(
            "scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = {0}, inserted_window_dims "
            "= {1}, scatter_dims_to_operand_dims = {1}, index_vector_dim = {2}>",
            range(x.rank(1) - 1, x.rank(2)), range(0, depth), x.rank(1) - 1),
        p.combiner(by_type(x.dtype(), logical, arithmetic), data.dtype()));
  });
}

Emitted pad(Op x) {
  HloProgram& p = x.program;
  const auto amounts = pads_of(x);
  if (x.text("mode") == "constant") {
    return p.pad(x[0], x.has(2) ? x[2] : p.splat({x.dtype(), {}}, 0),
                 amounts | std::views::keys | std::ranges::to<Ints>(),
                 amounts | std::views::values | std::ranges::to<Ints>());
  }
  Emitted padded = x[0];
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const auto [before, after] = amounts[axis];
    if (before != 0 || after != 0)
      padded = take(p, padded,
                    p.constant(self_padding_indices(x.shape()[axis], before, after, x.text("mode"))), axis);
  }
  return padded;
}

void add_elementwise(Rules<HloProgram>& rules) {
  for (const auto& [name, op] :
       std::initializer_list<std::pair<const char*, const char*>>{{"Acos", "chlo.acos"},
                                                                  {"Acosh", "chlo.acosh"},
                                                                  {"Asin", "chlo.asin"},
                                                                  {"Asinh", "chlo.asinh"},
                                                                  {"Atan", "chlo.atan"},
                                                                  {"Atanh", "chlo.atanh"},
                                                                  {"Cosh", "chlo.cosh"},
                                                                  {"Sinh", "chlo.sinh"},
                                                                  {"Erf", "chlo.erf"},
                                                                  {"Cos", "cosine"},
                                                                  {"Sin", "sine"},
                                                                  {"Tan", "tan"},
                                                                  {"Tanh", "tanh"},
                                                                  {"Exp", "exponential"},
                                                                  {"Expm1", "exponential_minus_one"},
                                                                  {"Log", "log"},
                                                                  {"Sqrt", "sqrt"},
                                                                  {"Rsqrt", "rsqrt"},
                                                                  {"Sigmoid", "logistic"},
                                                                  {"Ceil", "ceil"},
                                                                  {"Floor", "floor"},
                                                                  {"Round", "round_nearest_even"},
                                                                  {"Neg", "negate"},
                                                                  {"Not", "not"},
                                                                  {"BitwiseNot", "not"}}) {
    rules[name] = [op](Op x) {
      if (!is_float(x.dtype()) && std::string_view(op).contains('.'))
        fail<Inexpressible>("{} takes only floats", op);
      return x.program.map(op, {x[0]});
    };
  }
  for (const auto& [name, op] :
       std::initializer_list<std::pair<const char*, const char*>>{{"Add", "add"},
                                                                  {"Sum", "add"},
                                                                  {"Sub", "subtract"},
                                                                  {"Mul", "multiply"},
                                                                  {"Div", "divide"},
                                                                  {"Max", "maximum"},
                                                                  {"Min", "minimum"},
                                                                  {"And", "and"},
                                                                  {"Or", "or"},
                                                                  {"Xor", "xor"},
                                                                  {"BitwiseAnd", "and"},
                                                                  {"BitwiseOr", "or"},
                                                                  {"BitwiseXor", "xor"}}) {
    rules[name] = [op](Op x) {
      return *std::ranges::fold_left_first(
          x.operands, [&](const Emitted& a, const Emitted& b) { return x.program.map(op, {a, b}); });
    };
  }
  for (const auto& [name, direction] :
       std::initializer_list<std::pair<const char*, const char*>>{{"Equal", "EQ"},
                                                                  {"Less", "LT"},
                                                                  {"LessOrEqual", "LE"},
                                                                  {"Greater", "GT"},
                                                                  {"GreaterOrEqual", "GE"}}) {
    rules[name] = [direction](Op x) { return x.program.compare(direction, x[0], x[1]); };
  }
  rules["Abs"] = [](Op x) { return is_unsigned(x.dtype()) ? x[0] : x.program.map("abs", {x[0]}); };
  rules["Sign"] = [](Op x) {
    HloProgram& p = x.program;
    return is_unsigned(x.dtype()) ? p.convert(p.compare("NE", x[0], 0), x.dtype()) : p.map("sign", {x[0]});
  };
  rules["Pow"] = [](Op x) {
    HloProgram& p = x.program;
    return p.convert(p.map("power", {p.convert(x[0], power_type(x)), p.convert(x[1], power_type(x))}),
                     x.dtype());
  };
  rules["BitShift"] = [](Op x) {
    return x.program.map(x.text("direction") == "LEFT" ? "shift_left" : "shift_right_logical", {x[0], x[1]});
  };
  rules["Cast"] = rules["CastLike"] = [](Op x) { return x.program.convert(x[0], x.result().dtype); };
  rules["IsNaN"] = [](Op x) { return x.program.compare("NE", x[0], x[0]); };
  rules["Where"] = [](Op x) { return x.program.select(x[0], x[1], x[2]); };
  rules["IsInf"] = is_inf;
  rules["Mod"] = mod;
  rules["Softplus"] = softplus;
}

void add_reductions(Rules<HloProgram>& rules) {
  const auto in_any_order = [](std::string_view op, double neutral) {
    return [=](Op x) {
      return accumulated(x, [&](const Emitted& terms) {
        return x.program.reduce(op, terms, reduced_axes(x), scalar_of(terms.dtype(), neutral));
      });
    };
  };
  rules["ReduceSum"] = in_any_order("add", 0);
  rules["ReduceProd"] = in_any_order("multiply", 1);
  rules["ReduceMax"] = [](Op x) { return extreme_over(x.program, x[0], reduced_axes(x), true); };
  rules["ReduceMin"] = [](Op x) { return extreme_over(x.program, x[0], reduced_axes(x), false); };
  rules["ArgMax"] = [](Op x) { return position_of_extreme(x, true); };
  rules["ArgMin"] = [](Op x) { return position_of_extreme(x, false); };
  rules["CumSum"] = [](Op x) { return cumulative(x, "add", 0); };
  rules["CumProd"] = [](Op x) { return cumulative(x, "multiply", 1); };
  rules["MaxPool"] = [](Op x) {
    return x.program.reduce_window("maximum", x[0], whole_pooling_window(x), extreme_of(x.dtype(), false));
  };
  rules["AveragePool"] = average_pool;
  rules["MatMul"] = matmul;
  rules["Conv"] = [](Op x) { return convolve(x, x[1], convolution_window(x), Ints(x.rank() - 2, 1)); };
  rules["ConvTranspose"] = conv_transpose;
}

void add_movement(Rules<HloProgram>& rules) {
  add_reshapes(rules);
  rules["Transpose"] = [](Op x) { return transpose(x.program, x[0], permutation_of(x)); };
  rules["Expand"] = [](Op x) { return x.program.broadcast(x[0], x.result().shape); };
  rules["Slice"] = [](Op x) { return x.program.slice(x[0], slices_of(x)); };
  rules["Concat"] = [](Op x) {
    return x.program.apply("concatenate", x.operands, x.result(),
                           fmt::format("dimension = {} : i64", x.axis(x.rank())));
  };
  rules["Gather"] = [](Op x) {
    const int64_t axis = x.axis(x.rank());
    return take(x.program, x[0], from_front(x.program, x[1], {x.shape()[axis]}), axis);
  };
  rules["GatherElements"] = gather_elements;
  rules["GatherND"] = gather_nd;
  rules["ScatterND"] = scatter_nd;
  rules["Pad"] = pad;
}

}  // namespace

std::string to_stablehlo(const Graph& graph) {
  static const Rules<HloProgram> rules = [] {
    Rules<HloProgram> all;
    add_elementwise(all);
    add_reductions(all);
    add_movement(all);
    return all;
  }();
  HloProgram program;
  return program.module(emit(graph, rules, program));
}

}  // namespace opsmith
