#include "ops/builder.h"

#include <algorithm>
#include <boost/container/small_vector.hpp>

#include "graph/names.h"
#include "ops/evaluate.h"
#include "ops/registry.h"

namespace opsmith {
namespace {

[[noreturn]] void refuse_attribute(const std::string& name, const Signature& signature, int opset) {
  std::vector<std::string_view> known;
  for (const auto& [attribute, formal] : signature.attributes) known.push_back(attribute);
  for (const Formal& operand : signature.operands) known.push_back(operand.name);
  fail("opset {} has no attribute '{}'{}", opset, name, did_you_mean(name, known));
}

/// ONNX stores numbers as float32, and the oracle must compute with what the compiler is given.
Attribute as_stored(Attribute value) {
  if (auto* real = std::get_if<double>(&value)) *real = static_cast<float>(*real);
  if (auto* reals = std::get_if<Reals>(&value)) {
    for (double& real : *reals) real = static_cast<float>(real);
  }
  return value;
}

/// For an operand given as an attribute: the type of another that shares its type, else the usual one.
DType dtype_for(const Formal& formal, const Attribute& value, const Node& node, const Signature& signature,
                const Graph& graph) {
  for (size_t position = 0; position < node.operands.size(); ++position) {
    const Formal* const other = signature.operand(position);
    if (node.operands[position] != absent && other != nullptr && other->type_name == formal.type_name) {
      return graph.type(node.operands[position]).dtype;
    }
  }
  const bool is_real = kind_of(value) == AttributeKind::real || kind_of(value) == AttributeKind::reals;
  if (is_real && formal.allows(DType::float32)) return DType::float32;
  if (formal.allows(DType::int64)) return DType::int64;
  return formal.allows(DType::float32) ? DType::float32 : formal.dtypes.at(0);
}

void check_type(const Formal& formal, DType dtype) {
  require(formal.allows(dtype), "'{}' cannot be {}; it takes {}", formal.name, dtype,
          fmt::join(formal.dtypes, ", "));
}

}  // namespace

GraphBuilder::GraphBuilder(int opset, TypeChecks checks) : graph_{.opset = opset}, checks_(checks) {
  require(opset >= oldest_opset && opset <= newest_opset(), "opset {} is not between {} and {}", opset,
          oldest_opset, newest_opset());
  constexpr size_t usual_values = 8;
  graph_.values.reserve(usual_values);
}

std::string GraphBuilder::unique(std::string name) {
  if (name.empty()) name = 't' + std::to_string(graph_.values.size());
  if (names_.insert(name).second) return name;
  for (size_t suffix = graph_.values.size();; ++suffix) {
    if (const auto [other, is_new] = names_.insert(name + '_' + std::to_string(suffix)); is_new)
      return *other;
  }
}

ValueId GraphBuilder::add_value(Value value) {
  value.name = unique(std::move(value.name));
  graph_.values.push_back(std::move(value));
  return static_cast<ValueId>(graph_.values.size() - 1);
}

ValueId GraphBuilder::input(std::string name, TensorType type, std::optional<Tensor> sample) {
  validate(type.shape);
  const ValueId id = add_value({.name = std::move(name), .type = std::move(type), .is_input = true});
  graph_.inputs.push_back(id);
  if (sample) samples_[id] = *std::move(sample);
  return id;
}

void GraphBuilder::fix(ValueId value, Tensor contents) {
  graph_.values[value].contents = std::move(contents);
}

ValueId GraphBuilder::constant(Tensor contents, std::string name) {
  TensorType type = contents.type();
  return add_value({std::move(name), std::move(type), std::move(contents)});
}

void GraphBuilder::attach(Node& node, const Operator& op, const Attributes& attributes) {
  const Signature& signature = *op.signature_in(node.opset);
  for (const auto& [spelling, value] : attributes) {
    const std::string name = op.parameter_name(spelling);
    const auto attribute = signature.attributes.find(name);
    const std::optional<size_t> position = signature.operand_position(name);
    if (attribute == signature.attributes.end() && !position) refuse_attribute(name, signature, node.opset);
    try {
      if (attribute != signature.attributes.end()) {
        node.attributes[name] = as_stored(convert(value, attribute->second.kind));
        continue;
      }
      node.operands.resize(std::max(node.operands.size(), *position + 1), absent);
      require(node.operands[*position] == absent, "it is given as an operand too");
      const Formal& formal = signature.operands[*position];
      node.operands[*position] =
          constant(op.operand_from(formal, value, dtype_for(formal, value, node, signature, graph_)));
    } catch (const InvalidInput& error) {
      fail("attribute '{}': {}", name, error.what());
    }
  }
  for (const auto& [name, formal] : signature.attributes) {
    require(!formal.required || node.attributes.contains(name), "attribute '{}' is missing", name);
  }
  while (!node.operands.empty() && node.operands.back() == absent) node.operands.pop_back();
}

void GraphBuilder::check_operands(const Node& node, const Signature& signature) const {
  boost::container::small_vector<std::pair<std::string_view, DType>, 4> bound;
  for (size_t position = 0; position < std::max(node.operands.size(), signature.operands.size());
       ++position) {
    const Formal* const formal = signature.operand(position);
    require(formal != nullptr, "it takes at most {} operand(s), not {}", signature.operands.size(),
            node.operands.size());
    if (position >= node.operands.size() || node.operands[position] == absent) {
      require(formal->arity == Arity::optional, "operand '{}' is missing", formal->name);
      continue;
    }
    const DType dtype = type(node.operands[position]).dtype;
    if (checks_ == TypeChecks::by_schema) check_type(*formal, dtype);
    const auto earlier = std::ranges::find(bound, formal->type_name, &decltype(bound)::value_type::first);
    const DType shared =
        (earlier == bound.end() ? bound.emplace_back(formal->type_name, dtype) : *earlier).second;
    require(shared == dtype, "'{}' must be {} like the operand before it, not {}", formal->name, shared,
            dtype);
  }
}

std::vector<ValueId> GraphBuilder::add(std::string_view op_name, std::vector<ValueId> operands,
                                       const Attributes& attributes, size_t result_count,
                                       std::string node_name) {
  const Operator& op = operator_named(op_name);
  try {
    const Signature* const signature = op.signature_in(graph_.opset);
    require(signature != nullptr, "it is not in opset {}", graph_.opset);
    const auto required = std::ranges::count(signature->results, Arity::single, &Formal::arity);
    Node node{op.name, std::move(node_name), std::move(operands), {}, {}, graph_.opset};
    node.results.assign(std::max<size_t>(result_count, required), absent);
    attach(node, op, attributes);
    check_operands(node, *signature);

    Types types = op.infer(Call(graph_, node, [this](ValueId value) { contents(value); }));
    require(types.size() >= node.results.size(), "it gives {} result(s), not {}", types.size(),
            node.results.size());
    std::vector<Value> results;
    results.reserve(node.results.size());
    for (size_t position = 0; position < node.results.size(); ++position) {
      const Formal* const formal = signature->result(position);
      require(formal != nullptr, "it gives at most {} result(s), not {}", position, node.results.size());
      validate(types[position].shape);
      if (checks_ == TypeChecks::by_schema) check_type(*formal, types[position].dtype);
      results.push_back({.type = std::move(types[position])});
    }
    std::vector<ValueId> ids = append(std::move(node), std::move(results));
    if (op.overwrites_first_operand) record_write(graph_.nodes.back());
    return ids;
  } catch (const InvalidInput& error) {
    fail("{}: {}", op.name, error.what());
  }
}

std::vector<ValueId> GraphBuilder::adopt(const Graph& source, const Node& node,
                                         std::vector<ValueId> operands) {
  std::vector<Value> results;
  results.reserve(node.results.size());
  for (const ValueId result : node.results) results.push_back(source.values[result]);
  return append({node.op, node.name, std::move(operands), {}, node.attributes, node.opset},
                std::move(results));
}

std::vector<ValueId> GraphBuilder::append(Node node, std::vector<Value> results) {
  node.results.clear();
  for (Value& result : results) {
    result.producer = static_cast<int32_t>(graph_.nodes.size());
    node.results.push_back(add_value(std::move(result)));
  }
  return graph_.nodes.emplace_back(std::move(node)).results;
}

void GraphBuilder::record_write(const Node& node) {
  const ValueId target = node.operands.front();
  const auto earlier =
      std::ranges::find_if(written_inputs_, [&](const auto& write) { return write.second == target; });
  if (earlier != written_inputs_.end()) earlier->second = node.results.back();
  if (graph_.values[target].is_input) written_inputs_[target] = node.results.back();
}

void GraphBuilder::rename(ValueId value, std::string name) {
  if (name == graph_.values[value].name) return;
  names_.erase(graph_.values[value].name);
  graph_.values[value].name = unique(std::move(name));
}

void GraphBuilder::output(ValueId value, std::string name, ValueId overwrites) {
  graph_.outputs.push_back({name.empty() ? graph_.values[value].name : std::move(name), value, overwrites});
}

Tensor GraphBuilder::contents(ValueId id) {
  const Value& value = graph_.values[id];
  if (value.contents) return *value.contents;
  if (value.is_input && !samples_.contains(id))
    fail<NoReference>("a shape depends on the values of input '{}'", value.name);
  fix(id, value.is_input ? samples_[id]
                         : fold(graph_, id, [this](ValueId operand) { return contents(operand); }));
  return *value.contents;
}

Graph GraphBuilder::finish(std::string name) && {
  for (const auto& [target, latest] : written_inputs_) {
    if (!std::ranges::contains(graph_.outputs, target, &Output::overwrites))
      output(latest, graph_.values[target].name, target);
  }
  graph_.name = std::move(name);
  return std::move(graph_);
}

}  // namespace opsmith
