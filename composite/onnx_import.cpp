#include "composite/onnx_import.h"

#include <onnx/checker.h>
#include <onnx/defs/parser.h>
#include <onnx/inliner/inliner.h>
#include <onnx/onnx_pb.h>
#include <onnx/shape_inference/implementation.h>

#include <algorithm>

#include "composite/onnx_tensor.h"
#include "composite/reading.h"
#include "ops/builder.h"
#include "ops/registry.h"

// Its header defines every adapter inline, and takes longer to compile than the rest of this folder.
namespace onnx::version_conversion {
ModelProto ConvertVersion(const ModelProto& model,
                          int target_version);  // NOLINT(readability-identifier-naming)
}  // namespace onnx::version_conversion

namespace opsmith {
namespace {

namespace fs = std::filesystem;

bool is_standard_domain(std::string_view domain) { return domain.empty() || domain == "ai.onnx"; }

void inline_functions(onnx::ModelProto& model) {
  if (model.functions().empty()) return;
  try {
    onnx::checker::check_function_call_cycles(model);
    onnx::inliner::InlineLocalFunctions(model, /*convert_version=*/true);
  } catch (const std::exception& error) {
    fail("its functions cannot be inlined: {}", error.what());
  }
}

void refuse_unknown_operators(const onnx::GraphProto& graph) {
  for (const onnx::NodeProto& node : graph.node()) {
    if (!is_standard_domain(node.domain()))
      fail<NoReference>("opsmith has no reference for {}.{}", node.domain(), node.op_type());
    if (std::ranges::any_of(node.attribute(), &onnx::AttributeProto::has_g))
      fail<NoReference>("opsmith does not evaluate control flow, such as {}", node.op_type());
  }
}

void convert_to_oldest_opset(onnx::ModelProto& model, const fs::path& folder) {
  // The checker looks for external data in the working directory.
  for (onnx::TensorProto& initializer : *model.mutable_graph()->mutable_initializer()) {
    if (initializer.data_location() != onnx::TensorProto::EXTERNAL) continue;
    write_onnx_tensor(read_onnx_tensor(initializer, folder), initializer);
    initializer.clear_data_location();
    initializer.clear_external_data();
  }
  try {
    // The converter trusts its input, and needs the shapes of operands that broadcast.
    onnx::checker::check_model(model);
    onnx::shape_inference::InferShapes(model);
    model = onnx::version_conversion::ConvertVersion(model, oldest_opset);
  } catch (const std::exception& error) {
    fail<NoReference>("it cannot be converted to opset {}: {}", oldest_opset, error.what());
  }
}

/// Brings a model to standard operators of an opset that opsmith knows, and gives that opset.
int normalize(onnx::ModelProto& model, const fs::path& folder) {
  inline_functions(model);
  require(std::cmp_less_equal(model.graph().node_size(), max_nodes), "its {} nodes are past the limit of {}",
          model.graph().node_size(), max_nodes);
  refuse_unknown_operators(model.graph());
  const auto import = std::ranges::find_if(model.opset_import(),
                                           [](const auto& set) { return is_standard_domain(set.domain()); });
  require(import != model.opset_import().end() && import->version() > 0, "it names no ONNX opset");
  if (import->version() > newest_opset())
    fail<NoReference>("opset {} is newer than {}, the last that opsmith knows", import->version(),
                      newest_opset());
  if (import->version() >= oldest_opset) return static_cast<int>(import->version());
  convert_to_oldest_opset(model, folder);
  return oldest_opset;
}

const onnx::TypeProto::Tensor& tensor_type(const onnx::ValueInfoProto& value) {
  require(value.type().value_case() != onnx::TypeProto::VALUE_NOT_SET, "it has no type");
  if (!value.type().has_tensor_type()) fail<NoReference>("opsmith evaluates dense tensors only");
  return value.type().tensor_type();
}

bool is_static(const onnx::TensorShapeProto::Dimension& dimension) {
  return dimension.has_dim_value() && dimension.dim_value() >= 0;
}

/// Whether a type is one of those that a declaration allows.
bool fits(const TensorType& type, const onnx::TypeProto::Tensor& declared) {
  const auto extent_fits = [](int64_t extent, const onnx::TensorShapeProto::Dimension& dimension) {
    return !is_static(dimension) || dimension.dim_value() == extent;
  };
  return type.dtype == onnx_dtype(declared.elem_type()) &&
         (!declared.has_shape() || std::ranges::equal(type.shape, declared.shape().dim(), extent_fits));
}

std::string declared_text(const onnx::TypeProto::Tensor& declared) {
  Strings extents;
  for (const auto& dimension : declared.shape().dim())
    extents.push_back(is_static(dimension) ? std::to_string(dimension.dim_value()) : "?");
  return fmt::format("{}[{}]", onnx_dtype(declared.elem_type()), fmt::join(extents, ", "));
}

TensorType bound_type(const onnx::ValueInfoProto& input, const ReadOptions& options) {
  const onnx::TypeProto::Tensor& declared = tensor_type(input);
  require(declared.has_shape(), "it has no shape");
  TensorType type{onnx_dtype(declared.elem_type()), {}};
  for (const auto& dimension : declared.shape().dim()) {
    if (is_static(dimension)) {
      type.shape.push_back(dimension.dim_value());
      continue;
    }
    const std::string name = dimension.dim_param().empty() ? fmt::format("{}:{}", input.name(), type.rank())
                                                           : dimension.dim_param();
    const auto bound = options.dims.find(name);
    require(bound != options.dims.end(), "its extent '{0}' is symbolic; give it a value with --dim {0}=N",
            name);
    type.shape.push_back(bound->second);
  }
  validate(type.shape);
  return type;
}

Attribute read_attribute(const onnx::AttributeProto& attribute, const fs::path& folder) {
  switch (attribute.type()) {
    case onnx::AttributeProto::INT:
      return attribute.i();
    case onnx::AttributeProto::FLOAT:
      return double{attribute.f()};
    case onnx::AttributeProto::STRING:
      return attribute.s();
    case onnx::AttributeProto::INTS:
      return Ints(attribute.ints().begin(), attribute.ints().end());
    case onnx::AttributeProto::FLOATS:
      return Reals(attribute.floats().begin(), attribute.floats().end());
    case onnx::AttributeProto::STRINGS:
      return Strings(attribute.strings().begin(), attribute.strings().end());
    case onnx::AttributeProto::TENSOR:
      return read_onnx_tensor(attribute.t(), folder);
    case onnx::AttributeProto::UNDEFINED:
      fail("attribute {} has no type", attribute.name());
    default:
      fail<NoReference>("opsmith does not evaluate the graphs, types or sparse tensors in attribute {}",
                        attribute.name());
  }
}

/// What a Constant node gives.
Tensor constant_contents(const Attributes& attributes) {
  require(attributes.size() == 1, "it must have one attribute");
  const Attribute& value = attributes.begin()->second;
  if (const auto* tensor = std::get_if<Tensor>(&value)) return *tensor;
  if (const auto* one = std::get_if<int64_t>(&value))
    return Tensor::of_integers({DType::int64, {}}, {one, 1});
  if (const auto* one = std::get_if<double>(&value)) return Tensor::filled({DType::float32, {}}, *one);
  if (const auto* all = std::get_if<Ints>(&value))
    return Tensor::of_integers({DType::int64, {std::ssize(*all)}}, *all);
  if (const auto* all = std::get_if<Reals>(&value))
    return Tensor::of_reals({DType::float32, {std::ssize(*all)}}, *all);
  fail<NoReference>("opsmith does not evaluate strings");
}

std::vector<Tensor> read_stored(const fs::path& folder, std::string_view role, size_t count) {
  const auto file = [&](size_t i) { return folder / fmt::format("{}_{}.pb", role, i); };
  const auto place = [&](size_t i) { return (folder.filename() / file(i).filename()).string(); };
  require(!fs::exists(file(count)), "{}: the model has only {} {}s", place(count), count, role);
  std::vector<Tensor> tensors;
  tensors.reserve(count);
  for (size_t i = 0; i < count; ++i)
    tensors.push_back(within(place(i), [&] { return read_onnx_tensor(file(i)); }));
  return tensors;
}

class Importer {
 public:
  Importer(const onnx::GraphProto& source, int opset, fs::path folder)
      : source_(source), folder_(std::move(folder)), builder_(opset) {
    if (!source.sparse_initializer().empty())
      fail<NoReference>("opsmith does not evaluate sparse initializers");
    for (const onnx::TensorProto& initializer : source.initializer()) {
      within("initializer '" + initializer.name() + "'", [&] {
        scope_.define(initializer.name(), builder_.constant(read_onnx_tensor(initializer, folder_)));
      });
    }
    for (const onnx::ValueInfoProto& input : source.input()) {
      if (scope_.defines(input.name())) continue;
      within("input '" + input.name() + "'", [&] { onnx_dtype(tensor_type(input).elem_type()); });
      inputs_.push_back(&input);
    }
    for (const onnx::ValueInfoProto& output : source.output()) {
      if (output.has_type())
        within("output '" + output.name() + "'", [&] { onnx_dtype(tensor_type(output).elem_type()); });
    }
  }

  DataSet read_data_set(const fs::path& folder) const {
    DataSet data{.name = folder.filename(), .inputs = read_stored(folder, "input", inputs_.size())};
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const onnx::TypeProto::Tensor& declared = tensor_type(*inputs_[i]);
      require(fits(data.inputs[i].type(), declared), "{}/input_{}.pb is {}, but input '{}' is {}", data.name,
              i, to_string(data.inputs[i].type()), inputs_[i]->name(), declared_text(declared));
    }
    if (fs::exists(folder / "output_0.pb"))
      data.outputs = read_stored(folder, "output", source_.output_size());
    return data;
  }

  Graph read(const DataSet* samples, const ReadOptions& options) && {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      const std::string& name = inputs_[i]->name();
      within("input '" + name + "'", [&] {
        scope_.define(name, samples == nullptr
                                ? builder_.input(name, bound_type(*inputs_[i], options))
                                : builder_.input(name, samples->inputs[i].type(), samples->inputs[i]));
      });
    }
    int number = 0;
    for (const onnx::NodeProto& node : source_.node()) {
      within(fmt::format("node {} ({}{}{})", ++number, node.op_type(), node.name().empty() ? "" : " ",
                         node.name()),
             [&] { read_node(node); });
    }
    require(!source_.output().empty(), "the graph has no outputs");
    for (const onnx::ValueInfoProto& output : source_.output())
      within("output '" + output.name() + "'", [&] { read_output(output); });
    Graph graph = std::move(builder_).finish(source_.name());
    scope_.name_values(graph);
    for (size_t i = 0; i < inputs_.size(); ++i) {
      for (const auto& [dimension, extent] :
           std::views::zip(tensor_type(*inputs_[i]).shape().dim(), graph.type(graph.inputs[i]).shape)) {
        if (!is_static(dimension) && !std::ranges::contains(graph.symbolic_extents, extent))
          graph.symbolic_extents.push_back(extent);
      }
    }
    return graph;
  }

 private:
  void read_node(const onnx::NodeProto& node) {
    Attributes attributes;
    for (const onnx::AttributeProto& attribute : node.attribute())
      attributes.emplace(attribute.name(), read_attribute(attribute, folder_));
    int result_count = node.output_size();
    while (result_count > 0 && node.output(result_count - 1).empty()) --result_count;
    require(result_count > 0, "it has no results");
    if (node.op_type() == "Constant")
      return scope_.define(node.output(0), builder_.constant(constant_contents(attributes)));

    const Operator* op = find_operator(node.op_type());
    if (op == nullptr || op->name != node.op_type() || !op->is_standard())
      fail<NoReference>("opsmith has no reference for this operator");
    std::vector<ValueId> operands;
    for (const std::string& name : node.input())
      operands.push_back(name.empty() ? absent : scope_.find(name));
    const std::vector<ValueId> results =
        builder_.add(op->name, std::move(operands), attributes, result_count, node.name());
    for (int i = 0; i < result_count; ++i) {
      if (!node.output(i).empty()) scope_.define(node.output(i), results.at(i));
    }
  }

  void read_output(const onnx::ValueInfoProto& output) {
    const ValueId value = scope_.find(output.name());
    if (output.has_type() && !fits(builder_.type(value), tensor_type(output)))
      fail("it is declared as {}, but the nodes give {}", declared_text(tensor_type(output)),
           to_string(builder_.type(value)));
    builder_.output(value, output.name());
  }

  const onnx::GraphProto& source_;
  fs::path folder_;
  GraphBuilder builder_;
  Scope scope_;
  std::vector<const onnx::ValueInfoProto*> inputs_;  ///< Those without an initializer.
};

bool suits(const DataSet& data, const Graph& graph) {
  return std::ranges::equal(data.inputs, graph.inputs, [&](const Tensor& tensor, ValueId id) {
    const Value& input = graph.values[id];
    return input.contents ? tensor == *input.contents : tensor.type() == input.type;
  });
}

}  // namespace

std::optional<std::string> onnx_objection(const Graph& graph) try {
  onnx::ModelProto model;
  require(model.ParseFromString(to_onnx({.graph = graph})), "not an ONNX model");
  onnx::checker::check_model(model, /*full_check=*/true);
  return std::nullopt;
} catch (const std::runtime_error& error) {
  return error.what();
}

std::vector<Graph> parse_onnx_text(const std::string& text, int opset) {
  std::vector<Graph> graphs;
  for (onnx::OnnxParser parser(text.c_str()); !parser.EndOfInput();) {
    onnx::GraphProto proto;
    const onnx::Common::Status status = parser.Parse(proto);
    require(status.IsOK(), "{}", status.ErrorMessage());
    graphs.push_back(within(proto.name(), [&] { return Importer(proto, opset, {}).read(nullptr, {}); }));
  }
  return graphs;
}

Model import_onnx(const fs::path& file, const std::vector<fs::path>& data_folders,
                  const ReadOptions& options) {
  Model model{.onnx = std::make_shared<const std::string>(file_contents(file, max_onnx_bytes)),
              .folder = fs::absolute(file).parent_path()};
  onnx::ModelProto proto;
  require(proto.ParseFromString(*model.onnx) && proto.has_graph(), "not an ONNX model, or truncated");
  const int opset = normalize(proto, model.folder);

  Importer importer(proto.graph(), opset, model.folder);
  std::vector<DataSet> stored;
  stored.reserve(data_folders.size());
  for (const fs::path& folder : data_folders) stored.push_back(importer.read_data_set(folder));
  model.graph = std::move(importer).read(stored.empty() ? nullptr : &stored.front(), options);
  for (DataSet& data : stored) {
    if (suits(data, model.graph)) {
      model.data_sets.push_back(std::move(data));
    } else {
      model.skipped_data_sets.push_back(data.name);
    }
  }
  return model;
}

}  // namespace opsmith
