#include "composite/emitters/hlo_program.h"

#include <algorithm>
#include <ranges>

namespace opsmith {
namespace {

std::string element_text(DType dtype) {
  require_plain(dtype);
  if (dtype == DType::boolean) return "i1";
  if (dtype == DType::bfloat16) return "bf16";
  if (is_float(dtype)) return fmt::format("f{}", info(dtype).bits);
  return fmt::format("{}i{}", is_unsigned(dtype) ? "u" : "", info(dtype).bits);
}

std::string type_text(const TensorType& type) {
  return fmt::format("tensor<{}{}{}>", fmt::join(type.shape, "x"), type.shape.empty() ? "" : "x",
                     element_text(type.dtype));
}

std::string names_of(const HloProgram::Values& values) {
  return fmt::to_string(fmt::join(values | std::views::transform(&Emitted::name), ", "));
}

std::string types_of(const HloProgram::Values& values) {
  return fmt::to_string(
      fmt::join(values | std::views::transform(&Emitted::type) | std::views::transform(type_text), ", "));
}

}  // namespace

std::string hlo_array(std::string_view name, const Ints& values) {
  return fmt::format("{} = array<i64{}{}>", name, values.empty() ? "" : ": ", fmt::join(values, ", "));
}

std::string hlo_padding(const Window& window) {
  std::vector<Ints> pairs;
  for (const WindowAxis& axis : window) pairs.push_back({axis.before, trailing_padding(axis)});
  return fmt::format("padding = dense<{}> : tensor<{}x2xi64>", pairs, pairs.size());
}

Emitted HloProgram::input(const TensorType& type) {
  Emitted value{fresh_name(), type};
  parameters_.push_back(value.name + ": " + type_text(type));
  return value;
}

Emitted HloProgram::constant(const Tensor& contents) {
  // MLIR's releases differ in how they pack bools.
  if (contents.dtype() == DType::boolean)
    return convert(constant(contents.viewed_as({DType::int8, contents.shape()})), DType::boolean);
  const std::string elements = contents.size() == 0 ? "" : fmt::format("\"0x{}\"", hex_of(contents));
  return apply("constant", {}, contents.type(),
               fmt::format("value = dense<{}> : {}", elements, type_text(contents.type())));
}

Emitted HloProgram::splat(const TensorType& type, double value) {
  return broadcast(constant(Tensor::filled({type.dtype, {}}, value)), type.shape);
}

Emitted HloProgram::apply(std::string_view op, const Values& operands, const TensorType& result,
                          const std::string& attributes, const std::string& region) {
  Emitted value{fresh_name(), result};
  body_ +=
      fmt::format("  {} = \"{}{}\"({}){}{} : ({}) -> {}\n", value.name, op.contains('.') ? "" : "stablehlo.",
                  op, names_of(operands), region.empty() ? "" : " (" + region + ')',
                  attributes.empty() ? "" : " {" + attributes + '}', types_of(operands), type_text(result));
  return value;
}

HloProgram::Values HloProgram::broadcast_together(Values operands) {
  Shape shape;
  for (const Emitted& operand : operands) shape = broadcast_shapes(shape, operand.shape());
  for (Emitted& operand : operands) operand = broadcast(operand, shape);
  return operands;
}

Emitted HloProgram::map(std::string_view op, const Values& operands) {
  const Values alike = broadcast_together(operands);
  return apply(op, alike, alike.back().type);
}

Emitted HloProgram::compare(std::string_view direction, const Emitted& a, const Emitted& b) {
  const Values alike = broadcast_together({a, b});
  return apply("compare", alike, {DType::boolean, alike[0].shape()},
               fmt::format("comparison_direction = #stablehlo<comparison_direction {}>", direction));
}

Emitted HloProgram::compare(std::string_view direction, const Emitted& a, double b) {
  return compare(direction, a, splat(a.type, b));
}

Emitted HloProgram::select(const Emitted& condition, const Emitted& then, const Emitted& otherwise) {
  return map("select", {condition, then, otherwise});
}

Emitted HloProgram::reshape(const Emitted& x, const Shape& shape) {
  return x.shape() == shape ? x : apply("reshape", {x}, {x.dtype(), shape});
}

Emitted HloProgram::broadcast(const Emitted& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  Ints axes = first_integers(std::ssize(shape));
  axes.erase(axes.begin(), axes.end() - x.type.rank());
  return apply("broadcast_in_dim", {x}, {x.dtype(), shape}, hlo_array("broadcast_dimensions", axes));
}

Emitted HloProgram::convert(const Emitted& x, DType dtype) {
  return x.dtype() == dtype ? x : apply("convert", {x}, {dtype, x.shape()});
}

std::string HloProgram::combiner(std::string_view op, DType dtype) {
  const std::string a = fresh_name();
  const std::string b = fresh_name();
  const std::string type = type_text({dtype, {}});
  const std::string result = op.empty() ? b : fresh_name();
  const std::string step =
      op.empty() ? "" : fmt::format("{} = stablehlo.{} {}, {} : {} ", result, op, a, b, type);
  return fmt::format("{{^bb0({0}: {2}, {1}: {2}): {3}stablehlo.return {4} : {2}}}", a, b, type, step, result);
}

Emitted HloProgram::reduce(std::string_view op, const Emitted& x, const Ints& axes, const Tensor& neutral) {
  if (axes.empty()) return x;
  TensorType result{x.dtype(), {}};
  for (int64_t axis = 0; axis < x.type.rank(); ++axis) {
    if (!std::ranges::contains(axes, axis)) result.shape.push_back(x.shape()[axis]);
  }
  return apply("reduce", {x, constant(neutral)}, result, hlo_array("dimensions", axes),
               combiner(op, x.dtype()));
}

Emitted HloProgram::reduce_window(std::string_view op, const Emitted& x, const Window& window,
                                  const Tensor& neutral) {
  return apply(
      "reduce_window", {x, constant(neutral)}, {x.dtype(), each(window, &WindowAxis::count)},
      fmt::format("{}, {}, {}, {}", hlo_array("window_dimensions", each(window, &WindowAxis::taps)),
                  hlo_array("window_strides", each(window, &WindowAxis::stride)),
                  hlo_array("window_dilations", each(window, &WindowAxis::dilation)), hlo_padding(window)),
      combiner(op, x.dtype()));
}

Emitted HloProgram::pad(const Emitted& x, const Emitted& value, const Ints& before, const Ints& after) {
  TensorType result = x.type;
  for (size_t axis = 0; axis < before.size(); ++axis) result.shape[axis] += before[axis] + after[axis];
  return apply(
      "pad", {x, reshape(value, {})}, result,
      fmt::format("{}, {}, {}", hlo_array("edge_padding_low", before), hlo_array("edge_padding_high", after),
                  hlo_array("interior_padding", Ints(before.size()))));
}

Emitted HloProgram::slice(const Emitted& x, const std::vector<Run>& runs) {
  Ints starts;
  Ints limits;
  Ints strides;
  Ints reversed;
  TensorType result{x.dtype(), {}};
  for (const Run& run : runs) {
    const int64_t last = run.start + ((run.count - 1) * run.step);
    if (run.step < 0) reversed.push_back(std::ssize(starts));
    starts.push_back(run.count == 0 ? 0 : std::min(run.start, last));
    limits.push_back(run.count == 0 ? 0 : std::max(run.start, last) + 1);
    strides.push_back(std::abs(run.step));
    result.shape.push_back(run.count);
  }
  const Emitted sliced =
      apply("slice", {x}, result,
            fmt::format("{}, {}, {}", hlo_array("start_indices", starts), hlo_array("limit_indices", limits),
                        hlo_array("strides", strides)));
  return reversed.empty() ? sliced : apply("reverse", {sliced}, result, hlo_array("dimensions", reversed));
}

std::string HloProgram::module(const Values& outputs) const {
  return fmt::format("func.func @main({}) -> ({}) {{\n{}  return {} : {}\n}}\n", fmt::join(parameters_, ", "),
                     types_of(outputs), body_, names_of(outputs), types_of(outputs));
}

}  // namespace opsmith
