#include <onnx/onnx_pb.h>

#include <algorithm>
#include <array>
#include <unordered_set>

#include "composite/model.h"
#include "composite/onnx_tensor.h"
#include "graph/errors.h"
#include "ops/lower.h"
#include "ops/registry.h"

namespace opsmith {
namespace {

class Names {
 public:
  /// `name`, or the like of it if that is taken.
  std::string claim(std::string name) {
    if (name.empty()) name = "value";
    while (!taken_.insert(name).second) name += fmt::format("_{}", taken_.size());
    return name;
  }
  void reserve(const std::string& name) { taken_.insert(name); }

 private:
  std::unordered_set<std::string> taken_;
};

/// From the table in ONNX's Versioning.md.
int64_t lowest_ir_version(const Graph& graph) {
  constexpr std::array first_opsets = {13, 15, 19, 21, 23, 24, 25};
  constexpr int64_t first_version = 7;
  int opset = graph.opset;
  for (const Value& value : graph.values) {
    const int bits = info(value.type.dtype).bits;
    if (is_float(value.type.dtype) && bits <= 8) opset = std::max(opset, bits == 8 ? 19 : 23);
    if (bits == 4) opset = std::max(opset, 21);
  }
  return first_version - 1 + std::ranges::count_if(first_opsets, [&](int first) { return first <= opset; });
}

void declare(onnx::ValueInfoProto& declaration, const std::string& name, const TensorType& type) {
  declaration.set_name(name);
  onnx::TypeProto::Tensor& tensor = *declaration.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(std::to_underlying(type.dtype));
  onnx::TensorShapeProto& shape = *tensor.mutable_shape();
  for (const int64_t extent : type.shape) shape.add_dim()->set_dim_value(extent);
}

/// Names the symbolic extents of the inputs, and says nothing of the outputs' extents.
void hide_extents(onnx::GraphProto& graph, const Ints& symbolic) {
  const auto dimensions = [](onnx::ValueInfoProto& value) -> auto& {
    return *value.mutable_type()->mutable_tensor_type()->mutable_shape()->mutable_dim();
  };
  for (onnx::ValueInfoProto& input : *graph.mutable_input()) {
    for (auto& dimension : dimensions(input)) {
      if (std::ranges::contains(symbolic, dimension.dim_value()))
        dimension.set_dim_param(fmt::format("n{}", dimension.dim_value()));
    }
  }
  for (onnx::ValueInfoProto& output : *graph.mutable_output()) {
    for (auto& dimension : dimensions(output)) dimension.clear_dim_value();
  }
}

void add_identity(onnx::GraphProto& graph, const std::string& from, const std::string& to) {
  onnx::NodeProto& node = *graph.add_node();
  node.set_op_type("Identity");
  node.add_input(from);
  node.add_output(to);
}

void write_attribute(const Attribute& attribute, onnx::AttributeProto& proto) {
  switch (kind_of(attribute)) {
    case AttributeKind::integer:
      proto.set_type(onnx::AttributeProto::INT);
      return proto.set_i(std::get<int64_t>(attribute));
    case AttributeKind::real:
      proto.set_type(onnx::AttributeProto::FLOAT);
      return proto.set_f(static_cast<float>(std::get<double>(attribute)));
    case AttributeKind::text:
      proto.set_type(onnx::AttributeProto::STRING);
      return proto.set_s(std::get<std::string>(attribute));
    case AttributeKind::integers:
      for (const int64_t value : std::get<Ints>(attribute)) proto.add_ints(value);
      return proto.set_type(onnx::AttributeProto::INTS);
    case AttributeKind::reals:
      for (const double value : std::get<Reals>(attribute)) proto.add_floats(static_cast<float>(value));
      return proto.set_type(onnx::AttributeProto::FLOATS);
    case AttributeKind::texts:
      for (const std::string& value : std::get<Strings>(attribute)) proto.add_strings(value);
      return proto.set_type(onnx::AttributeProto::STRINGS);
    case AttributeKind::tensor:
      proto.set_type(onnx::AttributeProto::TENSOR);
      return write_onnx_tensor(std::get<Tensor>(attribute), *proto.mutable_t());
  }
}

std::string serialized(const onnx::ModelProto& model) {
  std::string bytes;
  if (!model.SerializeToString(&bytes))
    fail<NoReference>("the graph is past the 2 GiB that an ONNX file can hold");
  return bytes;
}

/// Writes a graph of standard operators. Inputs keep their names, and outputs where no input has them.
class Exporter {
 public:
  Exporter(const Graph& graph, onnx::GraphProto& target)
      : graph_(graph), target_(target), value_names_(graph.values.size()) {}

  void write(const std::vector<ValueId>& exposed) && {
    target_.set_name(graph_.name.empty() ? "graph" : graph_.name);
    for (const ValueId input : graph_.inputs)
      declare(*target_.add_input(), name_of(input), graph_.type(input));
    for (const Output& output : graph_.outputs)
      add_output(output.value, output.overwrites == absent ? output.name : output.name + "_new");
    for (const ValueId value : exposed) add_output(value, graph_.values[value].name);
    for (const Node& node : graph_.nodes) add_node(node);
    for (const auto& [value, name] : copies_) add_identity(target_, name_of(value), name);
    if (!graph_.symbolic_extents.empty()) hide_extents(target_, graph_.symbolic_extents);
  }

 private:
  /// A constant is written when it is first used, so that no compiler warns of an unused one.
  const std::string& name_of(ValueId id) {
    std::string& name = value_names_[id];
    if (!name.empty()) return name;
    const Value& value = graph_.values[id];
    name = names_.claim(value.name);
    if (value.is_constant() && value.contents) {
      onnx::TensorProto& initializer = *target_.add_initializer();
      initializer.set_name(name);
      write_onnx_tensor(*value.contents, initializer);
    }
    return name;
  }

  /// Every output is the result of a node, and of its own one, which is the form that all compilers take.
  void add_output(ValueId value, const std::string& wanted) {
    const std::string name = names_.claim(wanted);
    declare(*target_.add_output(), name, graph_.type(value));
    if (graph_.values[value].producer >= 0 && value_names_[value].empty()) {
      value_names_[value] = name;
    } else {
      copies_.emplace_back(value, name);
    }
  }

  void add_node(const Node& node) {
    onnx::NodeProto& proto = *target_.add_node();
    proto.set_op_type(node.op);
    if (!node.name.empty()) proto.set_name(node_names_.claim(node.name));
    for (const ValueId operand : node.operands) proto.add_input(operand == absent ? "" : name_of(operand));
    for (const ValueId result : node.results) proto.add_output(result == absent ? "" : name_of(result));
    for (const auto& [name, value] : node.attributes) {
      onnx::AttributeProto& attribute = *proto.add_attribute();
      attribute.set_name(name);
      write_attribute(value, attribute);
    }
  }

  const Graph& graph_;
  onnx::GraphProto& target_;
  Names names_;
  Names node_names_;
  Strings value_names_;
  std::vector<std::pair<ValueId, std::string>> copies_;
};

std::string standard_graph_bytes(const Graph& graph, const std::vector<ValueId>& exposed) {
  google::protobuf::Arena arena;
  auto& model = *google::protobuf::Arena::Create<onnx::ModelProto>(&arena);
  model.set_ir_version(lowest_ir_version(graph));
  model.set_producer_name("opsmith");
  model.add_opset_import()->set_version(graph.opset);
  Exporter(graph, *model.mutable_graph()).write(exposed);
  return serialized(model);
}

/// Nothing if a value is not in the user's graph, as when it comes from the body of a function.
std::optional<std::string> exposing_in_original(const Model& model, const std::vector<ValueId>& exposed) {
  onnx::ModelProto proto;
  require(proto.ParseFromString(*model.onnx), "not an ONNX model");
  onnx::GraphProto& graph = *proto.mutable_graph();
  std::unordered_set<std::string> results;
  for (const onnx::NodeProto& node : graph.node()) results.insert(node.output().begin(), node.output().end());
  Names names;
  for (const std::string& name : results) names.reserve(name);
  for (const Value& value : model.graph.values) names.reserve(value.name);
  std::unordered_set<std::string> outputs;
  for (const onnx::ValueInfoProto& output : graph.output()) outputs.insert(output.name());

  for (const ValueId id : exposed) {
    const Value& value = model.graph.values[id];
    if (!results.contains(value.name)) return std::nullopt;
    const std::string name = outputs.insert(value.name).second ? value.name : names.claim(value.name);
    if (name != value.name) add_identity(graph, value.name, name);
    declare(*graph.add_output(), name, value.type);
  }
  return serialized(proto);
}

bool is_standard(const Graph& graph) {
  const auto is_complex = [](const Value& value) { return value.type.dtype == DType::complex64; };
  return std::ranges::none_of(graph.values, is_complex) &&
         std::ranges::all_of(graph.nodes,
                             [](const Node& node) { return operator_named(node.op).is_standard(); });
}

}  // namespace

std::string to_onnx(const Model& model, const std::vector<ValueId>& exposed) {
  if (model.onnx) {
    if (exposed.empty()) return *model.onnx;
    if (std::optional<std::string> bytes = exposing_in_original(model, exposed)) return *std::move(bytes);
  }
  if (is_standard(model.graph)) return standard_graph_bytes(model.graph, exposed);
  const Lowered lowered = lower(model.graph, &Operator::is_standard);
  std::vector<ValueId> counterparts;
  counterparts.reserve(exposed.size());
  for (const ValueId value : exposed) counterparts.push_back(lowered.values[value]);
  return standard_graph_bytes(lowered.graph, counterparts);
}

}  // namespace opsmith
