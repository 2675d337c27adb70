#pragma once

#include <boost/unordered/unordered_flat_set.hpp>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace opsmith {

struct Operator;
struct Signature;

/// Makes graphs that are valid by construction: each node is checked against its operator's signature and
/// shape rule as it is added. Breaking a rule throws InvalidInput, whose message starts with the operator's
/// name; a shape that cannot be known before the graph runs throws NoReference.
class GraphBuilder {
 public:
  /// The oracle's own graphs may use any operator in any type, which graphs for a compiler may not.
  enum class TypeChecks : uint8_t { by_schema, none };

  explicit GraphBuilder(int opset = default_opset, TypeChecks checks = TypeChecks::by_schema);

  /// An empty name gets a fresh one. If a shape turns out to depend on the input, it is fixed to `sample`.
  ValueId input(std::string name, TensorType type, std::optional<Tensor> sample = std::nullopt);
  /// Records a value's contents. Every input set will give an input just these.
  void fix(ValueId value, Tensor contents);
  ValueId constant(Tensor contents, std::string name = {});

  /// Adds a node and gives its results. An attribute named like one of the operator's operands becomes a
  /// constant operand, so `axes` can be given the same way in every opset.
  std::vector<ValueId> add(std::string_view op, std::vector<ValueId> operands,
                           const Attributes& attributes = {}, size_t result_count = 1,
                           std::string node_name = {});
  ValueId apply(std::string_view op, std::vector<ValueId> operands, const Attributes& attributes = {}) {
    return add(op, std::move(operands), attributes).front();
  }

  /// Adds a node of another graph as it stands, over other operands of the same types.
  std::vector<ValueId> adopt(const Graph& source, const Node& node, std::vector<ValueId> operands);

  /// A name that is taken gets a suffix.
  void rename(ValueId value, std::string name);
  /// Under the value's own name by default. `overwrites` is the input that it is written into, if any.
  void output(ValueId value, std::string name = {}, ValueId overwrites = absent);

  const Graph& graph() const { return graph_; }
  const TensorType& type(ValueId value) const { return graph_.type(value); }
  /// Works the contents out from constants, shapes and samples, or throws NoReference.
  Tensor contents(ValueId value);

  /// Inputs that nodes write in place become the last outputs, each with its final contents.
  Graph finish(std::string name = {}) &&;

 private:
  ValueId add_value(Value value);
  std::string unique(std::string name);
  void attach(Node& node, const Operator& op, const Attributes& attributes);
  void check_operands(const Node& node, const Signature& signature) const;
  std::vector<ValueId> append(Node node, std::vector<Value> results);
  void record_write(const Node& node);

  Graph graph_;
  TypeChecks checks_;
  boost::unordered_flat_set<std::string> names_;
  std::map<ValueId, Tensor> samples_;
  std::map<ValueId, ValueId> written_inputs_;  ///< From an input to its latest contents.
};

}  // namespace opsmith
