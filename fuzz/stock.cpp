#include "fuzz/stock.h"

#include <algorithm>

#include "fuzz/policy.h"
#include "fuzz/single.h"
#include "fuzz/support.h"
#include "ops/edits.h"
#include "ops/registry.h"
#include "oracle/values.h"
#include "runner/check.h"

namespace opsmith {

Stock::Stock(const FuzzRequest& request)
    : support_(request.support),
      operand_elements_(std::max<int64_t>(request.mean_elements / 3, 1)),
      most_elements_(policy::largest_tensor * std::max(request.mean_elements, FuzzRequest{}.mean_elements)) {
  for (const Shape& shape : request.shapes)
    most_elements_ = std::max(most_elements_, policy::largest_tensor * element_count(shape));
  for (int opset = oldest_opset; opset <= newest_opset(); ++opset) {
    if (request.opset ? opset == request.opset : !support_ || support_->opsets().contains(opset))
      opsets_.push_back(opset);
  }
  for (const Operator& op : all_operators()) {
    if (op.is_standard() && std::ranges::any_of(opsets_, [&](int opset) { return has(op, opset); }))
      operators_.push_back(&op);
  }
}

bool Stock::has(const Operator& op, int opset) const {
  return support_ && op.is_standard() ? !support_->bindings(op, opset).empty()
                                      : op.signature_in(opset) != nullptr;
}

bool Stock::admits(const Graph& graph) const {
  // An empty tensor's other extents would be free to grow until they overflow.
  const auto is_small = [&](const Value& value) {
    return value.type.size() <= most_elements_ &&
           std::ranges::all_of(value.type.shape, [&](int64_t extent) { return extent <= most_elements_; });
  };
  return std::ranges::all_of(graph.values, is_small) &&
         estimate_work(graph) <= policy::most_work * most_elements_ && (!support_ || support_->allows(graph));
}

std::optional<Graph> Stock::admitted(const Graph& draft) const {
  std::optional<Graph> graph = rebuilt_if_sound(draft);
  return graph && admits(*graph) ? std::move(graph) : std::nullopt;
}

std::optional<Graph> Stock::draw_node(const Operator& op, int opset, Wishes wishes, Choices& choices) const
    try {
  const Signature* const signature = op.signature_in(opset);
  if (signature == nullptr) return std::nullopt;
  if (support_ && op.is_standard()) {
    std::vector<const Binding*> fitting;
    std::vector<const Binding*> usual;
    for (const Binding& binding : support_->bindings(op, opset)) {
      const auto first =
          signature->operands.empty() ? binding.end() : binding.find(signature->operands[0].type_name);
      const auto first_is = [&](DType dtype) { return first != binding.end() && first->second == dtype; };
      if (!wishes.dtypes.empty() && !first_is(wishes.dtypes[0])) continue;
      fitting.push_back(&binding);
      if (first_is(DType::float32)) usual.push_back(&binding);
    }
    if (fitting.empty()) return std::nullopt;
    wishes.prefers = preference_for(*choices.pick(!usual.empty() && choices.chance(0.3) ? usual : fitting));
  }
  Graph graph = single_node(op, opset, wishes, choices);
  if (!op.is_standard()) graph = standardised(graph);
  return admits(graph) ? std::optional(std::move(graph)) : std::nullopt;
} catch (const InvalidInput&) {
  return std::nullopt;
} catch (const NoReference&) {
  return std::nullopt;
}

Tensor draw_contents(const TensorType& type, const Domain& domain, double special, Choices& choices) {
  Choices own(choices.bits());
  const double value = own.pick(policy::special_constants);
  const bool is_allowed = value >= domain.low && value <= domain.high && !(domain.nonzero && value == 0);
  if (own.chance(special) && is_allowed && (is_float(type.dtype) || value == 0 || value == 1))
    return Tensor::filled(type, value);
  const Tensor contents(type);
  Values values(contents, domain, {}, own);
  fill_densely(contents, own, [&](int64_t i) { values.ordinary(i); });
  return contents;
}

}  // namespace opsmith
