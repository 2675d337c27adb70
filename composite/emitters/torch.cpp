// Operators as Python source over PyTorch. Fused forms such as softmax stay whole, since Inductor has rules
// of its own for them.

#include <algorithm>
#include <ranges>

#include "composite/emitters/emission.h"
#include "ops/convolution.h"

namespace opsmith {

/// Its name, so that a value can stand in a format string.
static std::string_view format_as(const Emitted& value) {
  return value.name;
}  // NOLINT(misc-use-anonymous-namespace)

namespace {

std::string torch_type(DType dtype) {
  require_plain(dtype);
  return fmt::format("torch.{}", dtype);
}

class TorchProgram {
 public:
  Emitted input(const TensorType& type) {
    require_plain(type.dtype);
    const std::string& name = parameters_.emplace_back(fmt::format("x{}", parameters_.size()));
    // Dynamo takes a scalar argument for a Python number, and builds again for NaN. So it comes as a vector.
    return type.shape.empty() ? let(type, "{}.reshape([])", name) : Emitted{name, type};
  }

  Emitted constant(const Tensor& contents) {
    Emitted value{fmt::format("c{}", names_++), contents.type()};
    const std::string elements =
        contents.size() == 0 ? "torch.empty(0"
                             : fmt::format("torch.frombuffer(bytearray.fromhex('{}')", hex_of(contents));
    constants_ += fmt::format("{} = {}, dtype={}).reshape({}).to(device)\n", value, elements,
                              torch_type(contents.dtype()), contents.shape());
    return value;
  }

  template <class... Args>
  Emitted let(const TensorType& type, fmt::format_string<Args...> expression, Args&&... args) {
    Emitted value{fmt::format("t{}", names_++), type};
    body_ += fmt::format("    {} = {}\n", value, fmt::format(expression, std::forward<Args>(args)...));
    return value;
  }

  Emitted reshape(const Emitted& x, const Shape& shape) {
    return x.shape() == shape ? x : let({x.dtype(), shape}, "{}.reshape({})", x, shape);
  }

  Emitted convert(const Emitted& x, DType dtype) {
    return x.dtype() == dtype ? x : let({dtype, x.shape()}, "{}.to({})", x, torch_type(dtype));
  }

  /// Negative amounts cut.
  Emitted pad(const Emitted& x, const std::vector<std::pair<int64_t, int64_t>>& amounts,
              std::string_view value) {
    TensorType type = x.type;
    Ints from_last;
    for (auto extent = type.shape.rbegin(); const auto& [before, after] : amounts | std::views::reverse) {
      from_last.insert(from_last.end(), {before, after});
      *extent++ += before + after;
    }
    if (std::ranges::count(from_last, 0) == std::ssize(from_last)) return x;
    return let(type, "F.pad({}, {}, value={})", x, from_last, value);
  }

  std::string source(std::vector<Emitted> outputs) {
    // Dynamo compiles nothing for a function that only hands its arguments back.
    for (Emitted& output : outputs) {
      if (!output.name.starts_with('t')) output = let(output.type, "{}.clone()", output);
    }
    return fmt::format("F = torch.nn.functional\n{}\n\ndef main({}):\n{}    return [{}]\n", constants_,
                       fmt::join(parameters_, ", "), body_, fmt::join(outputs, ", "));
  }

 private:
  Strings parameters_;
  std::string constants_;
  std::string body_;
  int64_t names_ = 0;
};

using Op = const Emission<TorchProgram>&;

TensorType reduced_type(Op x, const Ints& axes) {
  TensorType type{x.result().dtype, x.shape()};
  for (const int64_t axis : axes) type.shape[axis] = 1;
  return type;
}

/// `call` takes the operand, the axes and the type. PyTorch would take no axes for all of them.
Emitted reduce(Op x, std::string_view call) {
  const Ints axes = reduced_axes(x);
  if (axes.empty()) return x[0];
  return x.program.let(reduced_type(x, axes), "{}",
                       fmt::format(fmt::runtime(call), x[0], axes, torch_type(x.dtype())));
}

Emitted reduce_product(Op x) {
  Emitted product = x.program.convert(x[0], accumulator_for(x.dtype()));
  const TensorType type{product.dtype(), reduced_type(x, reduced_axes(x)).shape};
  for (const int64_t axis : reduced_axes(x))
    product =
        x.program.let(type, "{}.prod({}, keepdim=True, dtype={})", product, axis, torch_type(type.dtype));
  return x.program.convert(product, x.dtype());
}

Emitted position_of_extreme(Op x, std::string_view function) {
  const int64_t axis = x.axis(x.rank());
  const TensorType type = reduced_type(x, {axis});
  if (!x.flag("select_last_index"))
    return x.program.let(type, "{}.{}({}, keepdim=True)", x[0], function, axis);
  return x.program.let(type, "{0} - {1}.flip({2}).{3}({2}, keepdim=True)", x.shape()[axis] - 1, x[0], axis,
                       function);
}

Emitted cumulative(Op x, std::string_view function, std::string_view neutral) {
  TorchProgram& p = x.program;
  const int64_t axis = x.axis(x.rank());
  const auto directed = [&](const Emitted& line) {
    return x.flag("reverse") ? p.let(line.type, "{}.flip({})", line, axis) : line;
  };
  std::vector<std::pair<int64_t, int64_t>> shift(x.rank());
  if (x.flag("exclusive") && x.result().size() > 0) shift[axis] = {1, -1};
  const Emitted terms = p.pad(directed(x[0]), shift, neutral);
  return directed(p.let(x.result(), "{}.{}({}, dtype={})", terms, function, axis, torch_type(x.dtype())));
}

std::vector<std::pair<int64_t, int64_t>> padding_of(const Window& window) {
  std::vector<std::pair<int64_t, int64_t>> amounts;
  for (const WindowAxis& axis : window) amounts.emplace_back(axis.before, trailing_padding(axis));
  return amounts;
}

/// An operand for one of PyTorch's windows, which pad both sides alike, and the padding left for it to do.
std::pair<Emitted, Ints> evenly_padded(Op x, const Window& window, bool pools, std::string_view value) {
  if (window.size() > 3) fail<Inexpressible>("PyTorch's windows have at most three axes");
  const bool is_even = std::ranges::all_of(window, [&](const WindowAxis& axis) {
    return axis.before == trailing_padding(axis) && axis.before >= 0 &&
           (!pools || axis.before <= axis.taps / 2);
  });
  if (is_even) return {x[0], each(window, &WindowAxis::before)};
  return {x.program.pad(x[0], padding_of(window), value), Ints(window.size())};
}

Emitted max_pool(Op x) {
  const Window window = pooling_window(x);
  const std::string least = is_float(x.dtype()) ? "-torch.inf" : fmt::to_string(lowest_integer(x.dtype()));
  const auto [image, padding] = evenly_padded(x, window, true, least);
  return x.program.let(x.result(), "F.max_pool{}d({}, {}, {}, {}, {})", window.size(), image,
                       each(window, &WindowAxis::taps), each(window, &WindowAxis::stride), padding,
                       each(window, &WindowAxis::dilation));
}

Emitted average_pool(Op x) {
  const Window window = pooling_window(x);
  const auto [image, padding] = evenly_padded(x, window, true, "0");
  const bool counts_padding = x.flag("count_include_pad");
  const bool is_native = std::ranges::all_of(window, [&](const WindowAxis& axis) {
    return axis.dilation == 1 &&
           (counts_padding ? trailing_padding(axis) <= axis.after : image.name == x[0].name);
  });
  if (!is_native) fail<Inexpressible>("PyTorch's average has no dilation, and pads both sides alike");
  return x.program.let(x.result(), "F.avg_pool{}d({}, {}, {}, {}, count_include_pad={})", window.size(),
                       image, each(window, &WindowAxis::taps), each(window, &WindowAxis::stride), padding,
                       counts_padding ? "True" : "False");
}

Emitted conv(Op x) {
  const Window window = convolution_window(x);
  const auto [image, padding] = evenly_padded(x, window, false, "0");
  return x.program.let(x.result(), "F.conv{}d({}, {}, {}, {}, {}, {}, {})", window.size(), image, x[1],
                       x.has(2) ? x[2].name : "None", each(window, &WindowAxis::stride), padding,
                       each(window, &WindowAxis::dilation), x.integer("group"));
}

Emitted conv_transpose(Op x) {
  const Window window = conv_transpose_window(x);
  Ints extra;
  for (const WindowAxis& axis : window) extra.push_back(axis.extent - axis.covered() + (2 * axis.before));
  const bool is_native = std::ranges::equal(window, extra, [](const WindowAxis& axis, int64_t more) {
    return axis.before >= 0 && more >= 0 && more < std::max(axis.stride, axis.dilation);
  });
  if (!is_native || window.size() > 3) fail<Inexpressible>("PyTorch crops both sides alike");
  return x.program.let(x.result(), "F.conv_transpose{}d({}, {}, {}, {}, {}, {}, {}, {})", window.size(), x[0],
                       x[1], x.has(2) ? x[2].name : "None", each(window, &WindowAxis::stride),
                       each(window, &WindowAxis::before), extra, x.integer("group"),
                       each(window, &WindowAxis::dilation));
}

Emitted slice(Op x) {
  Strings ranges;
  Ints reversed;
  for (const Run& run : slices_of(x)) {
    const int64_t last = run.start + ((run.count - 1) * run.step);
    if (run.step < 0) reversed.push_back(std::ssize(ranges));
    ranges.push_back(run.count == 0 ? "0:0"
                                    : fmt::format("{}:{}:{}", std::min(run.start, last),
                                                  std::max(run.start, last) + 1, std::abs(run.step)));
  }
  const Emitted sliced = x.program.let(x.result(), "{}[..., {}]", x[0], fmt::join(ranges, ", "));
  return reversed.empty() ? sliced : x.program.let(x.result(), "{}.flip({})", sliced, reversed);
}

Emitted pad(Op x) {
  TorchProgram& p = x.program;
  const auto amounts = pads_of(x);
  if (x.text("mode") == "constant") {
    if (!x.has(2)) return p.pad(x[0], amounts, "0");
    const Emitted inside = p.pad(
        p.let({DType::boolean, x.shape()}, "torch.ones_like({}, dtype=torch.bool)", x[0]), amounts, "0");
    return p.let(x.result(), "torch.where({}, {}, {})", inside, p.pad(x[0], amounts, "0"),
                 p.reshape(x[2], {}));
  }
  Emitted padded = x[0];
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const auto [before, after] = amounts[axis];
    if (before == 0 && after == 0) continue;
    padded = p.let(x.result(), "{}.index_select({}, {})", padded, axis,
                   p.constant(self_padding_indices(x.shape()[axis], before, after, x.text("mode"))));
  }
  return padded;
}

/// One index tensor for each coordinate in the last axis of the second operand.
std::string coordinates(Op x) {
  if (x.integer("batch_dims", 0) != 0) fail<Inexpressible>("PyTorch's indexing has no batch axes");
  return fmt::format("{}.unbind(-1)", x[1]);
}

Emitted scatter_nd(Op x) {
  const std::string reduction = x.has("reduction") ? x.text("reduction") : "none";
  if (reduction != "none" && reduction != "add") fail<Inexpressible>("index_put only replaces or adds");
  TorchProgram& p = x.program;
  const Emitted data = p.convert(x[0], accumulator_for(x.dtype()));
  return p.convert(p.let(data.type, "{}.index_put({}, {}, accumulate={})", data, coordinates(x),
                         p.convert(x[2], data.dtype()), reduction == "add" ? "True" : "False"),
                   x.dtype());
}

void add_elementwise(Rules<TorchProgram>& rules) {
  // Each takes the operands in order.
  for (const auto& [name, call] : std::initializer_list<std::pair<const char*, std::string_view>>{
           {"Abs", "abs"},         {"Acos", "acos"},
           {"Acosh", "acosh"},     {"Asin", "asin"},
           {"Asinh", "asinh"},     {"Atan", "atan"},
           {"Atanh", "atanh"},     {"Cos", "cos"},
           {"Cosh", "cosh"},       {"Sin", "sin"},
           {"Sinh", "sinh"},       {"Tan", "tan"},
           {"Tanh", "tanh"},       {"Erf", "erf"},
           {"Exp", "exp"},         {"Expm1", "expm1"},
           {"Log", "log"},         {"Sqrt", "sqrt"},
           {"Rsqrt", "rsqrt"},     {"Reciprocal", "reciprocal"},
           {"Sigmoid", "sigmoid"}, {"Relu", "relu"},
           {"Ceil", "ceil"},       {"Floor", "floor"},
           {"Round", "round"},     {"Neg", "neg"},
           {"Not", "logical_not"}, {"BitwiseNot", "bitwise_not"},
           {"IsNaN", "isnan"},     {"Equal", "eq"},
           {"Less", "lt"},         {"LessOrEqual", "le"},
           {"Greater", "gt"},      {"GreaterOrEqual", "ge"},
           {"Where", "where"},     {"MatMul", "matmul"}}) {
    rules[name] = [call](Op x) {
      if (call == "erf" && !is_float(x.dtype())) fail<Inexpressible>("PyTorch's erf gives only floats");
      return x.program.let(x.result(), "torch.{}({})", call, fmt::join(x.operands, ", "));
    };
  }
  // Each folds any number of them.
  for (const auto& [name, call] :
       std::initializer_list<std::pair<const char*, const char*>>{{"Add", "add"},
                                                                  {"Sum", "add"},
                                                                  {"Sub", "sub"},
                                                                  {"Mul", "mul"},
                                                                  {"Max", "maximum"},
                                                                  {"Min", "minimum"},
                                                                  {"And", "logical_and"},
                                                                  {"Or", "logical_or"},
                                                                  {"Xor", "logical_xor"},
                                                                  {"BitwiseAnd", "bitwise_and"},
                                                                  {"BitwiseOr", "bitwise_or"},
                                                                  {"BitwiseXor", "bitwise_xor"}}) {
    rules[name] = [call](Op x) {
      return *std::ranges::fold_left_first(x.operands, [&](const Emitted& a, const Emitted& b) {
        return x.program.let(x.result(), "torch.{}({}, {})", call, a, b);
      });
    };
  }
  rules["Div"] = [](Op x) {
    return x.program.let(x.result(), "torch.div({}, {}, rounding_mode={})", x[0], x[1],
                         is_float(x.dtype()) ? "None" : "'trunc'");
  };
  rules["Mod"] = [](Op x) {
    return x.program.let(x.result(), "torch.{}({}, {})", x.flag("fmod") ? "fmod" : "remainder", x[0], x[1]);
  };
  rules["Pow"] = [](Op x) {
    TorchProgram& p = x.program;
    const DType working = power_type(x);
    return p.convert(p.let({working, x.result().shape}, "torch.pow({}, {})", p.convert(x[0], working),
                           p.convert(x[1], working)),
                     x.dtype());
  };
  // PyTorch's sign of NaN is 0.
  rules["Sign"] = [](Op x) {
    return x.program.let(x.result(), "torch.where({0}.isnan(), {0}, {0}.sign())", x[0]);
  };
  rules["BitShift"] = [](Op x) {
    return x.program.let(x.result(), "{} {} {}", x[0], x.text("direction") == "LEFT" ? "<<" : ">>", x[1]);
  };
  rules["IsInf"] = [](Op x) {
    const auto is = [&](const char* flag) { return x.flag(flag) ? "True" : "False"; };
    return x.program.let(x.result(), "({0}.isposinf() & {1}) | ({0}.isneginf() & {2})", x[0],
                         is("detect_positive"), is("detect_negative"));
  };
  rules["Cast"] = rules["CastLike"] = [](Op x) { return x.program.convert(x[0], x.result().dtype); };
  // Past 40, ln(1 + e^x) is x even in float64; PyTorch's own threshold of 20 is an approximation.
  rules["Softplus"] = [](Op x) { return x.program.let(x.result(), "F.softplus({}, threshold=40)", x[0]); };
  rules["Gelu"] = [](Op x) {
    return x.program.let(x.result(), "F.gelu({}, approximate='{}')", x[0],
                         x.text("approximate") == "tanh" ? "tanh" : "none");
  };
}

void add_reductions(Rules<TorchProgram>& rules) {
  rules["ReduceSum"] = [](Op x) { return reduce(x, "{0}.sum({1}, keepdim=True, dtype={2})"); };
  rules["ReduceMax"] = [](Op x) { return reduce(x, "{0}.amax({1}, keepdim=True)"); };
  rules["ReduceMin"] = [](Op x) { return reduce(x, "{0}.amin({1}, keepdim=True)"); };
  rules["ReduceProd"] = reduce_product;
  rules["ArgMax"] = [](Op x) { return position_of_extreme(x, "argmax"); };
  rules["ArgMin"] = [](Op x) { return position_of_extreme(x, "argmin"); };
  rules["CumSum"] = [](Op x) { return cumulative(x, "cumsum", "0"); };
  rules["CumProd"] = [](Op x) { return cumulative(x, "cumprod", "1"); };
  rules["Softmax"] = [](Op x) { return x.program.let(x.result(), "{}.softmax({})", x[0], x.axis(x.rank())); };
  rules["LogSoftmax"] = [](Op x) {
    return x.program.let(x.result(), "{}.log_softmax({})", x[0], x.axis(x.rank()));
  };
  rules["MaxPool"] = max_pool;
  rules["AveragePool"] = average_pool;
  rules["Conv"] = conv;
  rules["ConvTranspose"] = conv_transpose;
}

void add_movement(Rules<TorchProgram>& rules) {
  add_reshapes(rules);
  rules["Transpose"] = [](Op x) {
    return x.program.let(x.result(), "{}.permute({})", x[0], permutation_of(x));
  };
  rules["Expand"] = [](Op x) { return x.program.let(x.result(), "{}.expand({})", x[0], x.result().shape); };
  rules["Tile"] = [](Op x) {
    return x.program.let(x.result(), "{}.repeat({})", x[0], x.integers("repeats"));
  };
  rules["Concat"] = [](Op x) {
    return x.program.let(x.result(), "torch.cat([{}], {})", fmt::join(x.operands, ", "), x.axis(x.rank()));
  };
  rules["Gather"] = [](Op x) {
    return x.program.let({x.dtype(), x.result().shape}, "{}[{}{}.reshape({})].reshape({})", x[0],
                         fmt::join(std::views::repeat(":, ", x.axis(x.rank())), ""), x[1], x.type(1).size(),
                         x.result().shape);
  };
  rules["GatherElements"] = [](Op x) {
    const int64_t axis = x.axis(x.rank());
    return x.program.let(x.result(), "{0}.gather({1}, torch.where({2} < 0, {2} + {3}, {2}).long())", x[0],
                         axis, x[1], x.shape()[axis]);
  };
  rules["GatherND"] = [](Op x) { return x.program.let(x.result(), "{}[{}]", x[0], coordinates(x)); };
  rules["ScatterND"] = scatter_nd;
  rules["Slice"] = slice;
  rules["Pad"] = pad;
}

}  // namespace

std::string to_torch_source(const Graph& graph) {
  static const Rules<TorchProgram> rules = [] {
    Rules<TorchProgram> all;
    add_elementwise(all);
    add_reductions(all);
    add_movement(all);
    return all;
  }();
  TorchProgram program;
  return program.source(emit(graph, rules, program));
}

}  // namespace opsmith
