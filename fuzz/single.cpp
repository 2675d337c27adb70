#include "fuzz/single.h"

#include <algorithm>

#include "ops/builder.h"

namespace opsmith {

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
    const std::string name = 'x' + std::to_string(operands.size());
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

}  // namespace opsmith
