#include "ops/signature.h"

#include <onnx/defs/schema.h>

#include <algorithm>
#include <utility>

#include "graph/graph.h"

namespace opsmith {
namespace {

using Schema = onnx::OpSchema;

const Formal* formal_at(const std::vector<Formal>& formals, size_t position) {
  if (position < formals.size()) return &formals[position];
  return !formals.empty() && formals.back().arity == Arity::variadic ? &formals.back() : nullptr;
}

Formal formal_of(const Schema::FormalParameter& parameter) {
  Formal formal{parameter.GetName(), parameter.GetTypeStr(), {}};
  // A type that is spelled out ties this formal to no other.
  if (formal.type_name.contains('(')) formal.type_name = formal.name;
  for (const DTypeInfo& type : all_dtypes()) {
    const std::string spelled = std::string("tensor(").append(type.onnx_name).append(")");
    const auto matches = [&](const std::string* allowed) { return *allowed == spelled; };
    if (std::ranges::any_of(parameter.GetTypes(), matches)) formal.dtypes.push_back(type.dtype);
  }
  if (parameter.GetOption() == Schema::Optional) formal.arity = Arity::optional;
  if (parameter.GetOption() == Schema::Variadic) formal.arity = Arity::variadic;
  return formal;
}

FormalAttribute formal_of(const Schema::Attribute& attribute) {
  const onnx::AttributeProto& value = attribute.default_value;
  const auto with_default = [&](Attribute fallback) {
    return FormalAttribute{kind_of(fallback), value.has_type() ? std::optional(fallback) : std::nullopt,
                           attribute.required};
  };
  switch (attribute.type) {
    case onnx::AttributeProto::INT:
      return with_default(value.i());
    case onnx::AttributeProto::FLOAT:
      return with_default(double{value.f()});
    case onnx::AttributeProto::STRING:
      return with_default(value.s());
    case onnx::AttributeProto::INTS:
      return with_default(Ints(value.ints().begin(), value.ints().end()));
    case onnx::AttributeProto::FLOATS:
      return with_default(Reals(value.floats().begin(), value.floats().end()));
    case onnx::AttributeProto::STRINGS:
      return with_default(Strings(value.strings().begin(), value.strings().end()));
    default:
      return {AttributeKind::tensor, std::nullopt, attribute.required};
  }
}

Signature signature_of(const Schema& schema) {
  Signature signature{.since_opset = schema.since_version(),
                      .description = schema.doc() != nullptr ? schema.doc() : ""};
  for (const auto& input : schema.inputs()) signature.operands.push_back(formal_of(input));
  for (const auto& output : schema.outputs()) signature.results.push_back(formal_of(output));
  for (const auto& [name, attribute] : schema.attributes()) signature.attributes[name] = formal_of(attribute);
  return signature;
}

}  // namespace

bool Formal::allows(DType dtype) const { return std::ranges::contains(dtypes, dtype); }

const Formal* Signature::operand(size_t position) const { return formal_at(operands, position); }
const Formal* Signature::result(size_t position) const { return formal_at(results, position); }

std::optional<size_t> Signature::operand_position(std::string_view name) const {
  const auto found = std::ranges::find(operands, name, &Formal::name);
  return found == operands.end() ? std::nullopt : std::optional<size_t>(found - operands.begin());
}

const Signature* Versions::in(int opset) const {
  std::call_once(is_read_, [&] {
    by_opset_.resize(newest_opset() + 1);
    const Schema* previous = nullptr;
    for (int version = oldest_opset; version <= newest_opset(); ++version) {
      const Schema* const schema = onnx::OpSchemaRegistry::Schema(name_, version);
      if (schema == nullptr || schema->Deprecated()) continue;
      by_opset_[version] = schema == std::exchange(previous, schema)
                               ? by_opset_[version - 1]
                               : std::make_shared<Signature>(signature_of(*schema));
    }
  });
  return opset >= 0 && opset < std::ssize(by_opset_) ? by_opset_[opset].get() : nullptr;
}

int newest_opset() {
  static const int newest =
      onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map().at(onnx::ONNX_DOMAIN).second;
  return newest;
}

}  // namespace opsmith
