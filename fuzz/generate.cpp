#include "fuzz/generate.h"

#include <algorithm>

#include "ops/builder.h"
#include "ops/registry.h"

namespace opsmith {
namespace {

/// Wishes constrain one another in ways that a draw need not foresee, so a request gets this many tries
/// before it is called impossible. Without wishes, the first always succeeds.
constexpr int tries_with_wishes = 64;

const Operator& operator_for(const FuzzRequest& request, uint64_t index) {
  if (request.operators.empty()) return all_operators()[index % all_operators().size()];
  return operator_named(request.operators[index % request.operators.size()]);
}

/// The first opset of each version of the operator, and the default one.
std::vector<int> opsets_of(const Operator& op) {
  std::vector<int> opsets;
  for (int opset = oldest_opset; opset <= newest_opset(); ++opset) {
    const Signature* const signature = op.signature_in(opset);
    const bool is_new =
        signature != nullptr && op.is_standard() && std::max(signature->since_opset, oldest_opset) == opset;
    if (is_new || (signature != nullptr && opset == default_opset)) opsets.push_back(opset);
  }
  return opsets;
}

Graph single_node(const Operator& op, int opset, const Wishes& wishes, Choices& choices) {
  GraphBuilder builder(opset);
  require(op.signature_in(opset) != nullptr, "{} is not in opset {}", op.name, opset);
  NodePlan plan;
  try {
    Draw draw(op, opset, wishes, choices);
    op.draw(draw);
    plan = std::move(draw).finish();
  } catch (const InvalidInput& error) {
    fail("{}: {}", op.name, error.what());
  }
  std::vector<ValueId> operands;
  for (const auto& operand : plan.operands) {
    const std::string name = fmt::format("x{}", operands.size());
    if (!operand) {
      operands.push_back(absent);
    } else if (operand->contents && !operand->is_fixed_input) {
      operands.push_back(builder.constant(*operand->contents, name));
    } else {
      operands.push_back(builder.input(name, operand->type));
      if (operand->contents) builder.fix(operands.back(), *operand->contents);
    }
  }
  std::vector<ValueId> results = builder.add(op.name, operands, plan.attributes, plan.result_count);
  if (op.overwrites_first_operand) results.pop_back();
  for (size_t i = 0; i < results.size(); ++i) {
    builder.rename(results[i], results.size() == 1 ? "y" : fmt::format("y{}", i));
    builder.output(results[i]);
  }
  return std::move(builder).finish(op.name);
}

}  // namespace

Graph generate_graph(const FuzzRequest& request, uint64_t index, Choices& choices) {
  const Operator& op = operator_for(request, index);
  Wishes wishes{request.shapes, request.dtypes, {}, std::max<int64_t>(request.mean_elements / 3, 1)};
  for (const auto& [name, value] : request.attributes) wishes.attributes[op.parameter_name(name)] = value;
  const std::vector<int> opsets = request.opset ? std::vector{*request.opset} : opsets_of(op);
  const bool has_wishes = !wishes.shapes.empty() || !wishes.dtypes.empty() || !wishes.attributes.empty();
  for (int tries_left = has_wishes ? tries_with_wishes : 1; tries_left > 1; --tries_left) {
    try {
      return single_node(op, choices.pick(opsets), wishes, choices);
    } catch (const InvalidInput&) {  // NOLINT(bugprone-empty-catch): the last try reports the rule.
    }
  }
  // The newest opset allows the most, so what it refuses is the request's own fault.
  return single_node(op, has_wishes ? opsets.back() : choices.pick(opsets), wishes, choices);
}

Case generate_case(const FuzzRequest& request, uint64_t seed, uint64_t index) {
  Choices choices(derive_seed(seed, index));
  Graph graph = generate_graph(request, index, choices);
  std::string name = fmt::format("{}#{}", graph.name, index);
  return {.name = std::move(name), .model = {std::move(graph)}, .seed = choices.bits(), .generated = true};
}

}  // namespace opsmith
