#pragma once

#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "composite/formats.h"
#include "graph/errors.h"
#include "ops/geometry.h"
#include "ops/lower.h"
#include "ops/window.h"

// What the emitters share: each is one table from operators to rules, over a program that it writes.

namespace opsmith {

/// A value of the program being written.
struct Emitted {
  std::string name;  ///< Ours, and never the graph's.
  TensorType type;

  DType dtype() const { return type.dtype; }
  const Shape& shape() const { return type.shape; }
};

/// What a rule sees: a call whose operands are in the program already.
template <class Program>
struct Emission : Call {
  Emission(const Graph& graph, const Node& node, Program& into) : Call(graph, node), program(into) {}
  const Emitted& operator[](size_t operand) const { return operands[operand]; }

  Program& program;
  std::vector<Emitted> operands;
};

/// A rule gives its node's one result, whose shape need only have the right size.
template <class Program>
using Rules = std::map<std::string, std::function<Emitted(const Emission<Program>&)>, std::less<>>;

/// Writes a graph with a program's `input`, `constant` and `reshape`, and gives the outputs. Operators
/// without a rule are decomposed. Throws Inexpressible.
template <class Program>
std::vector<Emitted> emit(const Graph& source, const Rules<Program>& rules, Program& program) try {
  const Graph graph =
      lower(source, [&](const Operator& op) { return rules.contains(op.name); }, Schemas::ignored).graph;
  std::vector<Emitted> values(graph.values.size());
  for (const ValueId input : graph.inputs) values[input] = program.input(graph.type(input));
  const auto value = [&](ValueId id) {
    if (values[id].name.empty()) values[id] = program.constant(graph.values[id].contents.value());
    return values[id];
  };
  std::vector<bool> is_output(values.size());
  std::vector<bool> is_operand(values.size());
  for (const Output& output : graph.outputs) is_output[output.value] = true;
  for (const Node& node : graph.nodes) {
    for (const ValueId operand : node.operands) {
      if (operand != absent) is_operand[operand] = true;
    }
  }
  for (const Node& node : graph.nodes) {
    if (node.results.size() > 1) fail<Inexpressible>("opsmith emits only the first result of {}", node.op);
    Emission<Program> emission(graph, node, program);
    for (const ValueId operand : node.operands)
      emission.operands.push_back(operand == absent ? Emitted{} : value(operand));
    Emitted& result = values[node.results[0]];
    result = program.reshape(rules.at(node.op)(emission), emission.result().shape);
    if constexpr (requires { program.settled(result); }) {
      if (is_output[node.results[0]] && is_operand[node.results[0]]) result = program.settled(result);
    }
  }
  std::vector<Emitted> outputs;
  outputs.reserve(graph.outputs.size());
  for (const Output& output : graph.outputs) outputs.push_back(value(output.value));
  return outputs;
} catch (const NoReference& lack) {
  fail<Inexpressible>("opsmith cannot emit it: {}", lack.what());
}

/// A rule for each operator that only gives its operand another shape.
template <class Program>
void add_reshapes(Rules<Program>& rules) {
  for (const char* name : {"Identity", "Reshape", "Squeeze", "Unsqueeze", "Flatten"})
    rules[name] = [](const Emission<Program>& x) { return x[0]; };
}

/// Refuses the types of under 8 bits and the 8-bit floats, whose conversions differ from ONNX's.
void require_plain(DType dtype);
std::string hex_of(const Tensor& tensor);
/// The type in which a sum over `dtype` is taken.
DType accumulator_for(DType dtype);
/// The type in which Pow is worked out.
DType power_type(const Call& call);
/// The least or the greatest value of a type, as a scalar.
Tensor extreme_of(DType dtype, bool greatest);
/// The padding after an axis that makes a window which rounds down take just `count` places.
int64_t trailing_padding(const WindowAxis& axis);
/// `self_padding` as indices.
Tensor self_padding_indices(int64_t extent, int64_t before, int64_t after, const std::string& mode);

}  // namespace opsmith
