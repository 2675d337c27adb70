#include "ops/lower.h"

#include <algorithm>

#include "ops/builder.h"
#include "ops/registry.h"

namespace opsmith {
namespace {

using Keeps = std::function<bool(const Operator&)>;

bool is_complex(const Value& value) { return value.type.dtype == DType::complex64; }

bool is_half(const TensorType& type) { return is_float(type.dtype) && info(type.dtype).bits == 16; }

/// Decomposes each node once; what it decomposes into may need another pass.
class Pass {
 public:
  Pass(const Graph& source, const Profile* profile, Schemas schemas)
      : source_(source),
        profile_(profile),
        builder_(schemas == Schemas::ignored ? newest_opset() : source.opset,
                 schemas == Schemas::ignored ? GraphBuilder::TypeChecks::none
                                             : GraphBuilder::TypeChecks::by_schema),
        values_(source.values.size(), absent) {}

  /// A pass that decomposes nothing, but has the standard operators that will be decomposed work in float32
  /// instead of a 16-bit type. Rounding every step to that would lose more than the operator may.
  explicit Pass(const Graph& source)
      : source_(source),
        builder_(source.opset, GraphBuilder::TypeChecks::none),
        values_(source.values.size(), absent),
        widens_(true) {}

  Lowered run(const Keeps& keeps) && {
    for (const ValueId id : source_.inputs)
      settle(id, builder_.input(source_.values[id].name, storage_type(source_.type(id))));
    for (ValueId id = 0; id < std::ssize(values_); ++id) {
      const Value& value = source_.values[id];
      if (value.is_constant())
        values_[id] = builder_.constant(value.contents->viewed_as(storage_type(value.type)), value.name);
    }
    for (const Node& node : source_.nodes) {
      const Operator& op = operator_named(node.op);
      if (op.is_standard()) refuse_complex(node);
      if (keeps(op) || (widens_ && (!op.is_standard() || !op.decomposition))) {
        keep(node);
      } else if (widens_) {
        widen(node);
      } else {
        decompose(node, op);
      }
    }
    for (const Output& output : source_.outputs)
      builder_.output(values_[output.value], output.name, lowered(output.overwrites));
    return {std::move(builder_).finish(source_.name), std::move(values_)};
  }

 private:
  ValueId lowered(ValueId id) const { return id == absent ? absent : values_[id]; }

  void settle(ValueId id, ValueId as) {
    values_[id] = as;
    if (const auto& contents = source_.values[id].contents)
      builder_.fix(as, contents->viewed_as(builder_.type(as)));
  }

  void refuse_complex(const Node& node) const {
    const auto complex = [&](ValueId id) { return id != absent && is_complex(source_.values[id]); };
    if (std::ranges::any_of(node.operands, complex))
      fail<NoReference>("no reference for {} on complex numbers", node.op);
  }

  void keep(const Node& node) {
    std::vector<ValueId> operands = node.operands;
    for (ValueId& operand : operands) operand = lowered(operand);
    const std::vector<ValueId> results = builder_.adopt(source_, node, std::move(operands));
    for (size_t i = 0; i < results.size(); ++i) values_[node.results[i]] = results[i];
  }

  void widen(const Node& node) {
    std::vector<ValueId> operands;
    for (const ValueId id : node.operands) {
      const Term operand(builder_, lowered(id));
      operands.push_back(operand && is_half(operand.type()) ? cast(operand, DType::float32).id()
                                                            : operand.id());
    }
    const std::vector<ValueId> results =
        builder_.add(node.op, operands, node.attributes, node.results.size());
    for (size_t i = 0; i < results.size(); ++i)
      settle(node.results[i], cast({builder_, results[i]}, source_.type(node.results[i]).dtype).id());
  }

  void decompose(const Node& node, const Operator& op) {
    if (!op.decomposition) fail<NoReference>("{} has no decomposition", op.name);
    const auto first_new = static_cast<ValueId>(builder_.graph().values.size());
    const std::vector<Term> results = expand(node, op);
    std::vector<ValueId> named;
    for (size_t i = 0; i < node.results.size(); ++i) {
      const Value& value = source_.values[node.results[i]];
      const TensorType type = storage_type(value.type);
      Term result = reshape(results.at(i), type.shape);
      if (result.dtype() != type.dtype) throw std::logic_error(op.name + " decomposes into another type");
      // Each result must be a value of its own, so that it can be named and observed.
      if (result.id() < first_new || std::ranges::contains(named, result.id()))
        result = opsmith::node("Identity", {result});
      named.push_back(result.id());
      builder_.rename(result.id(), value.name);
      settle(node.results[i], result.id());
    }
  }

  std::vector<Term> expand(const Node& node, const Operator& op) {
    std::vector<Term> terms;
    if (profile_ != nullptr &&
        std::ranges::all_of(node.results, [&](ValueId id) { return source_.type(id).size() == 0; })) {
      for (const ValueId id : node.results)
        terms.emplace_back(builder_, builder_.constant(Tensor(storage_type(source_.type(id)))));
      return terms;
    }
    for (const ValueId operand : node.operands) terms.emplace_back(builder_, lowered(operand));
    return op.decomposition(Expansion(source_, node, builder_, std::move(terms), profile_));
  }

  const Graph& source_;
  const Profile* profile_ = nullptr;
  GraphBuilder builder_;
  std::vector<ValueId> values_;
  bool widens_ = false;
};

Lowered lower(const Graph& graph, const Keeps& keeps, const Profile* profile, Schemas schemas) {
  const auto is_done = [&](const Graph& candidate) {
    return std::ranges::all_of(candidate.nodes,
                               [&](const Node& node) { return keeps(operator_named(node.op)); }) &&
           std::ranges::none_of(candidate.values, is_complex);
  };
  if (is_done(graph)) {
    const Ints ids = first_integers(std::ssize(graph.values));
    return {graph, {ids.begin(), ids.end()}};
  }
  const bool widens = profile == nullptr && schemas == Schemas::ignored &&
                      std::ranges::any_of(graph.values, is_half, &Value::type);
  Lowered result = (widens ? Pass(graph) : Pass(graph, profile, schemas)).run(keeps);
  while (!is_done(result.graph)) {
    Lowered next = Pass(result.graph, profile, schemas).run(keeps);
    for (ValueId& id : result.values) id = next.values[id];
    result.graph = std::move(next.graph);
  }
  result.graph.symbolic_extents = graph.symbolic_extents;
  return result;
}

}  // namespace

Lowered lower(const Graph& graph, const Keeps& keeps, Schemas schemas) {
  return lower(graph, keeps, nullptr, schemas);
}

Lowered lower_to_references(const Graph& graph, const Profile& profile) {
  return lower(
      graph, [](const Operator& op) { return static_cast<bool>(op.reference); }, &profile, Schemas::ignored);
}

}  // namespace opsmith
