#include "tests/faults/planting.h"

#include <algorithm>
#include <numbers>

#include "ops/builder.h"
#include "ops/lower.h"
#include "ops/registry.h"

namespace opsmith {
namespace {

using enum DType;

/// Transposed in between, or ONNX Runtime would drop the pair of casts.
Term through(const Term& x, DType dtype) {
  const Term narrow = node("Transpose", {cast(reshape(x, {1, x.type().size()}), dtype)});
  return reshape(cast(node("Concat", {narrow}, {{"axis", int64_t{0}}}), x.dtype()), x.shape());
}

template <DType dtype>
Term narrow_result(const Site& at) {
  const DType own = at.result().dtype;
  return is_float(own) && info(own).format.precision > info(dtype).format.precision
             ? through(at.right(), dtype)
             : Term{};
}

Term narrow_factors(const Site& at) {
  if (!at.is({"MatMul", "Gemm", "Conv"}) || at.result().dtype != float32) return {};
  std::vector<Term> x = at.operands;
  for (Term& factor : std::span(x).first(2)) factor = through(factor, float16);
  return at.with(x);
}

/// With the first operand's elements zeroed where `drops(index)`.
Term without_terms(const Site& at, const std::function<bool(int64_t)>& drops) {
  if (!at.is({"ReduceSum", "ReduceMean", "MatMul", "Gemm", "Conv", "AveragePool", "GlobalAveragePool"}))
    return {};
  std::vector<Term> x = at.operands;
  const Tensor mask = Tensor::filled(x[0].type(), 1);
  for (int64_t i = 0; i < mask.size(); ++i) {
    if (drops(i)) mask.set_real(i, 0);
  }
  x[0] = x[0] * x[0].constant(mask);
  return at.with(x);
}

Term dropped_element(const Site& at) {
  return without_terms(at, [place = at.operands[0].type().size() * 2 / 3](int64_t i) { return i == place; });
}

Term dropped_tail(const Site& at) {
  const int64_t row = at.operands[0].rank() == 0 ? 1 : at.operands[0].shape().back();
  return without_terms(at, [row](int64_t i) { return i % row == row - 1; });
}

Term tanh_for_erf(const Site& at) {
  if (at.is({"Gelu"})) return at.with(at.operands, {{"approximate", "tanh"}});
  if (!at.is({"Erf"})) return {};
  const Term& x = at.operands[0];
  return node("Tanh", {x.scalar(2 * std::numbers::inv_sqrtpi) * (x + (x.scalar(2 * 0.044715) * x * x * x))});
}

Term constant_off(const Site& at) {
  std::vector<Term> x = at.operands;
  for (size_t i = 0; i < x.size(); ++i) {
    if (!x[i] || !at.graph.values[at.node.operands[i]].is_constant() || x[i].dtype() != float32) continue;
    x[i] = x[i] * x[i].scalar(1 + 1e-4);
    return at.with(x);
  }
  return {};
}

Term rough_function(const Site& at) {
  if (!at.is({"Exp", "Log", "Sqrt", "Reciprocal", "Div", "Tanh", "Sigmoid", "Softmax"}) ||
      at.result().dtype != float32)
    return {};
  const Term y = at.right();
  return y * y.scalar(1 + 2e-5);
}

Term wrong_tail(const Site& at) {
  const int64_t size = at.result().size();
  if (size < 2) return {};
  const Term flat = reshape(at.right(), {size});
  return reshape(node("Concat", {slice(flat, 0, 0, size - 1), slice(flat, 0, size - 2, size - 1)},
                      {{"axis", int64_t{0}}}),
                 at.result().shape);
}

Term swapped_operands(const Site& at) {
  std::vector<Term> x = at.operands;
  if (!at.is({"Sub", "Div", "Pow", "Less", "Greater", "Where"}) ||
      (at.is({"Div"}) && !is_float(x[0].dtype())))
    return {};
  std::swap(x.back(), x[x.size() - 2]);
  return at.with(x);
}

Term ties_the_other_way(const Site& at) {
  if (!at.is({"Greater", "GreaterOrEqual", "Less", "LessOrEqual"})) return {};
  const std::string& op = at.node.op;
  return node(op.ends_with("OrEqual") ? op.substr(0, op.size() - 7) : op + "OrEqual", at.operands);
}

Term shifted_broadcast(const Site& at) {
  std::vector<Term> x = at.operands;
  if (!at.is({"Add", "Sub", "Mul", "Div"})) return {};
  const int64_t size = x[1].type().size();
  if (size < 2 || size == at.result().size()) return {};
  const Term flat = reshape(x[1], {size});
  x[1] = reshape(node("Concat", {slice(flat, 0, 1, size), slice(flat, 0, 0, 1)}, {{"axis", int64_t{0}}}),
                 x[1].shape());
  return at.with(x);
}

Term larger_epsilon(const Site& at) {
  const Call call(at.graph, at.node);
  return call.has("epsilon") ? at.with(at.operands, {{"epsilon", 100 * call.real("epsilon")}}) : Term{};
}

Term mean_over_one_fewer(const Site& at) {
  if (!at.is({"ReduceMean", "GlobalAveragePool"}) || !is_float(at.result().dtype)) return {};
  const double count =
      static_cast<double>(at.operands[0].type().size()) / static_cast<double>(at.result().size());
  const Term y = at.right();
  return count > 1 ? y * y.scalar(count / (count - 1)) : Term{};
}

Term halves_round_up(const Site& at) {
  return at.is({"Round"}) ? node("Floor", {at.operands[0] + at.operands[0].scalar(0.5)}) : Term{};
}

Term integers_as_floats(const Site& at) {
  const DType own = at.result().dtype;
  return own == int32 || own == int64 ? through(at.right(), own == int32 ? float32 : float64) : Term{};
}

constexpr auto faults = std::to_array<Fault>({
    {"result in float16", narrow_result<float16>},
    {"result in bfloat16", narrow_result<bfloat16>},
    {"result in float32", narrow_result<float32>},
    {"factors in float16", narrow_factors},
    {"dropped element", dropped_element},
    {"dropped tail of each row", dropped_tail},
    {"tanh for erf", tanh_for_erf},
    {"constant off by 1e-4", constant_off},
    {"function off by 2e-5", rough_function},
    {"wrong tail element", wrong_tail},
    {"swapped operands", swapped_operands},
    {"> for >=", ties_the_other_way},
    {"shifted broadcast", shifted_broadcast},
    {"epsilon 100 times larger", larger_epsilon},
    {"mean over n - 1", mean_over_one_fewer},
    {"halves round up", halves_round_up},
    {"integers through floats", integers_as_floats},
});

}  // namespace

Term Site::with(const std::vector<Term>& others, Attributes changes) const {
  changes.insert(node.attributes.begin(), node.attributes.end());
  return opsmith::node(node.op, others, changes);
}

bool Site::is(std::initializer_list<std::string_view> ops) const {
  return std::ranges::contains(ops, node.op);
}

std::span<const Fault> all_faults() { return faults; }

const Fault& fault_named(std::string_view name) {
  return faults.at(std::ranges::find(faults, name, &Fault::name) - faults.begin());
}

std::optional<Model> plant(const Model& model, const Fault& fault,
                           const std::function<bool(size_t)>& chosen) {
  Graph graph = lower(model.graph, &Operator::is_standard).graph;
  // Intermediates are exposed by name, so none may have a name that the builder gives to a fault's own
  // values.
  for (Value& value : graph.values) {
    if (!value.is_input) value.name.insert(0, "_");
  }
  GraphBuilder builder(graph.opset);
  std::vector<ValueId> ids(graph.values.size(), absent);
  for (const ValueId id : graph.inputs)
    ids[id] = builder.input(graph.values[id].name, graph.type(id), graph.values[id].contents);
  for (size_t id = 0; id < ids.size(); ++id) {
    if (graph.values[id].is_constant())
      ids[id] = builder.constant(*graph.values[id].contents, graph.values[id].name);
  }
  bool planted = false;
  for (size_t position = 0; position < graph.nodes.size(); ++position) {
    const Node& node = graph.nodes[position];
    Site site{graph, node, {}};
    std::vector<ValueId> operands;
    for (const ValueId id : node.operands)
      site.operands.emplace_back(builder, operands.emplace_back(id == absent ? absent : ids[id]));
    const Value& result = graph.values[node.results[0]];
    const bool is_candidate =
        chosen(position) && node.results.size() == 1 && !result.contents && result.type.size() > 0;
    if (const Term wrong = is_candidate ? fault.plant(site) : Term{}) {
      builder.rename(ids[node.results[0]] = wrong.id(), result.name);
      planted = true;
      continue;
    }
    const std::vector<ValueId> results = builder.adopt(graph, node, operands);
    for (size_t i = 0; i < results.size(); ++i) ids[node.results[i]] = results[i];
  }
  if (!planted) return std::nullopt;
  for (const Output& output : graph.outputs) builder.output(ids[output.value], output.name);
  return Model{graph, std::make_shared<const std::string>(to_onnx({std::move(builder).finish()}))};
}

}  // namespace opsmith
