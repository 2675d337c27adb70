// Operators as MindSpore dumps them for AKG.

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "composite/emitters/emission.h"
#include "ops/matmul.h"

namespace opsmith {
namespace {

using nlohmann::json;
using Values = std::vector<Emitted>;

/// MindSpore gives AKG no scalars, no empty tensors and no other types than these.
json description_of(const Emitted& value) {
  using enum DType;
  if (!std::ranges::contains(std::array{float16, float32, float64, int8, int16, int32, int64, uint8, boolean},
                             value.dtype()))
    fail<Inexpressible>("AKG has no {}", value.dtype());
  if (value.type.size() == 0) fail<Inexpressible>("AKG has no empty tensors");
  return {{"tensor_name", value.name},
          {"name", value.name},
          {"data_type", info(value.dtype()).name},
          {"format", "DefaultFormat"},
          {"shape", value.shape().empty() ? Shape{1} : value.shape()}};
}

std::string_view attribute_type(const json& value) {
  if (value.is_array()) return "listInt";
  if (value.is_string()) return "str";
  return value.is_boolean() ? "bool" : "int";
}

class AkgProgram {
 public:
  Emitted input(const TensorType& type) {
    Emitted value{fmt::format("input_{}", inputs_.size()), type};
    inputs_.push_back(json::array({description_of(value)}));
    return value;
  }

  Emitted constant(const Tensor& contents) {
    Emitted value{fmt::format("constant_{}", constants_.size()), contents.type()};
    constants_.emplace(value.name, contents);
    return value;
  }

  Emitted apply(std::string_view op, const Values& operands, const TensorType& result,
                const json::object_t& attributes = {}) {
    Emitted value{fmt::format("output_0_{}", nodes_.size()), result};
    json groups = json::array();
    for (const Emitted& operand : operands) {
      if (groups.empty() || op != "Concat") groups.push_back(json::array());
      // A number stands in the node only beside a tensor, as in MindSpore's own kernels.
      const bool may_be_literal =
          operands.size() == 2 && op != "Concat" && !op.ends_with("MatMul") &&
          !std::ranges::all_of(operands,
                               [&](const Emitted& other) { return constants_.contains(other.name); }) &&
          operands[0].type.rank() + operands[1].type.rank() - operand.type.rank() >= operand.type.rank();
      groups.back().push_back(mention(operand, may_be_literal));
    }
    json listed;
    for (const auto& [name, setting] : attributes)
      listed.push_back({{"name", name}, {"data_type", attribute_type(setting)}, {"value", setting}});
    nodes_.push_back({{"name", op},
                      {"impl_path", ""},
                      {"attr", listed},
                      {"input_desc", groups},
                      {"output_desc", json::array({description_of(value)})}});
    return value;
  }

  Emitted reshape(const Emitted& x, const Shape& shape) {
    if (description_of(x)["shape"] == description_of({.type = {x.dtype(), shape}})["shape"])
      return {x.name, {x.dtype(), shape}};
    return copy(x, shape);
  }

  Emitted broadcast(const Emitted& x, const Shape& shape) {
    return x.shape() == shape ? x : apply("BroadcastTo", {x}, {x.dtype(), shape}, {{"shape", shape}});
  }

  Emitted convert(const Emitted& x, DType dtype) {
    return x.dtype() == dtype ? x : apply("Cast", {x}, {dtype, x.shape()}, {{"dst_type", info(dtype).name}});
  }

  std::string text(const Values& outputs) {
    json described = json::array();
    std::set<std::string> taken;
    // Each output is a buffer of its own, which some node writes.
    for (const Emitted& output : outputs) {
      const bool is_own = output.name.starts_with("output") && taken.insert(output.name).second;
      described.push_back(description_of(is_own ? output : copy(output, output.shape())));
    }
    return json{{"composite", true}, {"platform", "AKG"},     {"process", "cpu"},  {"op", "Fused_kernel"},
                {"version", 1},      {"input_desc", inputs_}, {"op_desc", nodes_}, {"output_desc", described}}
        .dump(1);
  }

 private:
  Emitted copy(const Emitted& x, const Shape& shape) {
    return apply("Reshape", {x}, {x.dtype(), shape}, {{"shape", shape.empty() ? Shape{1} : shape}});
  }

  json mention(const Emitted& value, bool may_be_literal) {
    json description = description_of(value);
    const auto found = constants_.find(value.name);
    if (found == constants_.end()) return description;
    const Tensor& contents = found->second;
    if (may_be_literal && contents.size() == 1 && is_float(contents.dtype()) &&
        std::isfinite(contents.real(0))) {
      description["tensor_name"] = value.name + "_literal";
      description["value"] = contents.real(0);
      description["shape"] = Shape{1};
    } else if (passed_.insert(value.name).second) {
      inputs_.push_back(json::array({description}));
      inputs_.back()[0]["hex"] = hex_of(contents);
    }
    return description;
  }

  json inputs_ = json::array();
  json nodes_ = json::array();
  std::map<std::string, Tensor> constants_;
  std::set<std::string> passed_;  ///< The constants that have become inputs.
};

using Op = const Emission<AkgProgram>&;

Emitted reduce(Op x, std::string_view op, DType working) {
  const Ints axes = reduced_axes(x);
  if (axes.empty()) return x[0];
  const json::object_t attributes = {{"axis", axes}, {"keep_dims", x.flag("keepdims")}};
  AkgProgram& p = x.program;
  return p.convert(p.apply(op, {p.convert(x[0], working)}, {working, x.result().shape}, attributes),
                   x.dtype());
}

Emitted matmul(Op x) {
  AkgProgram& p = x.program;
  const auto [a, b] = as_matrices(x.shape(0), x.shape(1));
  const Shape batch = broadcast_shapes({a.begin(), a.end() - 2}, {b.begin(), b.end() - 2});
  if (!is_float(x.dtype()) || batch.size() > 2)
    fail<Inexpressible>("AKG multiplies floats of up to four axes");
  const DType working = accumulator_for(x.dtype());
  const auto batched = [&](const Emitted& operand, const Shape& shape) {
    return p.broadcast(p.reshape(p.convert(operand, working), shape),
                       joined(batch, {shape.end() - 2, shape.end()}));
  };
  return p.convert(p.apply(batch.empty() ? "MatMul" : "BatchMatMul", {batched(x[0], a), batched(x[1], b)},
                           {working, joined(batch, {a.end()[-2], b.back()})},
                           {{"transpose_a", false},
                            {"transpose_b", false},
                            {"dst_type", info(working).name},
                            {"left_format", "DefaultFormat"},
                            {"right_format", "DefaultFormat"}}),
                   x.dtype());
}

Emitted slice(Op x) {
  Ints begin;
  Ints end;
  Ints strides;
  for (const Run& run : slices_of(x)) {
    if (run.step < 0) fail<Inexpressible>("MindSpore gives AKG no slice that runs backwards");
    begin.push_back(run.start);
    end.push_back(run.start + ((run.count - 1) * run.step) + 1);
    strides.push_back(run.step);
  }
  json::object_t attributes = {{"begin", begin}, {"end", end}, {"strides", strides}};
  for (const char* mask : {"begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask"})
    attributes[mask] = 0;
  return x.program.apply("StridedSlice", {x[0]}, x.result(), attributes);
}

Rules<AkgProgram> all_rules() {
  using Names = std::initializer_list<std::pair<const char*, const char*>>;
  Rules<AkgProgram> rules;
  for (const auto& [name, op] : Names{{"Abs", "Abs"},
                                      {"Neg", "Neg"},
                                      {"Equal", "Equal"},
                                      {"Less", "Less"},
                                      {"LessOrEqual", "LessEqual"},
                                      {"Greater", "Greater"},
                                      {"GreaterOrEqual", "GreaterEqual"},
                                      {"And", "LogicalAnd"},
                                      {"Or", "LogicalOr"},
                                      {"Not", "LogicalNot"},
                                      {"Sign", "Sign"}}) {
    rules[name] = [op](Op x) { return x.program.apply(op, x.operands, x.result()); };
  }
  for (const auto& [name, op] : Names{{"Acos", "ACos"},
                                      {"Acosh", "Acosh"},
                                      {"Asin", "Asin"},
                                      {"Asinh", "Asinh"},
                                      {"Atan", "Atan"},
                                      {"Cos", "Cos"},
                                      {"Sin", "Sin"},
                                      {"Tanh", "Tanh"},
                                      {"Erf", "Erf"},
                                      {"Exp", "Exp"},
                                      {"Expm1", "Expm1"},
                                      {"Log", "Log"},
                                      {"Sqrt", "Sqrt"},
                                      {"Rsqrt", "Rsqrt"},
                                      {"Floor", "Floor"},
                                      {"Div", "RealDiv"},
                                      {"Pow", "Pow"},
                                      {"IsNaN", "IsNan"}}) {
    rules[name] = [op](Op x) {
      if (!is_float(x.dtype()) || x.dtype() != x.operands.back().dtype())
        fail<Inexpressible>("AKG's {} takes floats of one type", op);
      return x.program.apply(op, x.operands, x.result());
    };
  }
  for (const auto& [name, op] : Names{{"Add", "Add"},
                                      {"Sum", "Add"},
                                      {"Sub", "Sub"},
                                      {"Mul", "Mul"},
                                      {"Max", "Maximum"},
                                      {"Min", "Minimum"}}) {
    rules[name] = [op](Op x) {
      return *std::ranges::fold_left_first(x.operands, [&](const Emitted& a, const Emitted& b) {
        return x.program.apply(op, {a, b}, {a.dtype(), broadcast_shapes(a.shape(), b.shape())});
      });
    };
  }
  rules["Sigmoid"] = [](Op x) {
    AkgProgram& p = x.program;
    const Emitted wide = p.convert(x[0], accumulator_for(x.dtype()));
    const auto step = [&](std::string_view op, const Values& operands) {
      return p.apply(op, operands, wide.type);
    };
    const Emitted one = p.constant(Tensor::filled({wide.dtype(), {}}, 1));
    return p.convert(step("RealDiv", {one, step("Add", {step("Exp", {step("Neg", {wide})}), one})}),
                     x.dtype());
  };
  rules["IsInf"] = [](Op x) {
    if (!x.flag("detect_negative") || !x.flag("detect_positive"))
      fail<Inexpressible>("AKG's IsInf takes both signs");
    return x.program.apply("IsInf", {x[0]}, x.result());
  };
  rules["Where"] = [](Op x) {
    Values alike;
    for (const Emitted& operand : x.operands) alike.push_back(x.program.broadcast(operand, x.result().shape));
    return x.program.apply("Select", alike, x.result());
  };
  rules["Cast"] = rules["CastLike"] = [](Op x) { return x.program.convert(x[0], x.result().dtype); };
  rules["ReduceSum"] = [](Op x) { return reduce(x, "ReduceSum", accumulator_for(x.dtype())); };
  rules["ReduceProd"] = [](Op x) { return reduce(x, "ReduceProd", accumulator_for(x.dtype())); };
  rules["ReduceMax"] = [](Op x) { return reduce(x, "ReduceMax", x.dtype()); };
  rules["ReduceMin"] = [](Op x) { return reduce(x, "ReduceMin", x.dtype()); };
  rules["MatMul"] = matmul;
  add_reshapes(rules);
  rules["Expand"] = [](Op x) { return x.program.broadcast(x[0], x.result().shape); };
  rules["Transpose"] = [](Op x) {
    return x.rank() < 2 ? x[0]
                        : x.program.apply("Transpose", {x[0]}, x.result(), {{"perm", permutation_of(x)}});
  };
  rules["Concat"] = [](Op x) {
    return x.operand_count() == 1
               ? x[0]
               : x.program.apply("Concat", x.operands, x.result(), {{"axis", x.axis(x.rank())}});
  };
  rules["Slice"] = slice;
  return rules;
}

}  // namespace

std::string to_akg_json(const Graph& graph) {
  static const Rules<AkgProgram> rules = all_rules();
  AkgProgram program;
  return program.text(emit(graph, rules, program));
}

}  // namespace opsmith
