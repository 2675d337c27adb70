#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/attribute.h"
#include "graph/tensor.h"

namespace opsmith {

/// A position in Graph::values.
using ValueId = int32_t;
/// An optional operand or result that is left out.
constexpr ValueId absent = -1;

/// The ONNX operator sets that graphs may use, and the one they get when nothing says which.
constexpr int oldest_opset = 13;
constexpr int default_opset = 21;

struct Value {
  std::string name;  ///< Unique in its graph.
  TensorType type;
  /// A constant's contents. An input or a node's result has them only if a shape depends on them,
  /// or, for an input, if the graph is meaningful for these contents alone.
  std::optional<Tensor> contents;
  int32_t producer = -1;  ///< A position in Graph::nodes, or -1 for an input or a constant.
  bool is_input = false;

  bool is_constant() const { return producer < 0 && !is_input; }
};

struct Node {
  std::string op;    ///< The registry's name for the operator.
  std::string name;  ///< For messages; may be empty.
  std::vector<ValueId> operands;
  std::vector<ValueId> results;
  Attributes attributes;  ///< Only those that were given; the operator's signature has the defaults.
  int opset = default_opset;
};

struct Output {
  std::string name;
  ValueId value = absent;
  /// The input whose new contents these are, if the graph writes it in place. `name` is then that input's.
  ValueId overwrites = absent;
};

/// Every value has a static type, and nodes stand in an order in which they can run. A GraphBuilder makes
/// one.
struct Graph {
  std::string name;
  int opset = default_opset;
  std::vector<Value> values;
  std::vector<Node> nodes;
  std::vector<ValueId> inputs;
  std::vector<Output> outputs;
  /// A compiler is told only a name for any axis of an input that has one of these extents.
  Ints symbolic_extents;

  const TensorType& type(ValueId value) const { return values[value].type; }
  std::vector<TensorType> input_types() const;
  std::vector<TensorType> output_types() const;
  /// Of the inputs and outputs together.
  int64_t boundary_elements() const;
  int64_t boundary_bytes() const;
  /// Each operator once, sorted.
  std::vector<std::string> operator_names() const;
};

/// One line for people: `Add(float32[2, 3], float32[3])`, or the operators of a larger graph.
std::string describe(const Graph& graph);

}  // namespace opsmith
