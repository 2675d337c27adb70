// What must hold for every operator, whatever is drawn.

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include "fuzz/generate.h"
#include "ops/registry.h"
#include "oracle/inputs.h"
#include "oracle/oracle.h"

namespace opsmith {
namespace {

class EveryOperator : public testing::TestWithParam<std::string> {
 protected:
  static Graph drawn(uint64_t seed) {
    return Generator({.operators = {GetParam()}, .mean_elements = 192}).at(seed, 0).model.graph;
  }
};

TEST_P(EveryOperator, DrawsWhatOnnxsCheckerAndStrictInferenceAccept) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    const Graph graph = drawn(seed);
    RC_LOG() << describe(graph);
    RC_ASSERT(onnx_objection(graph).value_or("") == "");
  }));
}

TEST_P(EveryOperator, SurvivesCompositeJsonAndAllowsItsOwnExample) {
  EXPECT_TRUE(rc::check([](uint64_t seed) {
    const Graph graph = drawn(seed);
    RC_LOG() << describe(graph);
    RC_ASSERT(to_onnx({parse_composite_json(to_composite_json(graph))}) == to_onnx({graph}));
    std::vector<Tensor> inputs;
    for (const TensorType& type : graph.input_types()) inputs.emplace_back(storage_type(type));
    InputMaker(graph, 1, true).fill(InputSet::ordinary, seed, inputs);
    try {
      const Oracle oracle(graph, portable_profile());
      std::vector<Tensor> outputs;
      outputs = oracle.values(Pick::example, inputs);
      RC_ASSERT(oracle.judge(inputs, outputs)
                    .mismatch.transform([](const auto& wrong) { return to_string(wrong); })
                    .value_or("") == "");
    } catch (const NoReference& lack) {
      RC_DISCARD(lack.what());
    }
  }));
}

Strings operator_names() {
  return {std::from_range, all_operators() | std::views::transform(&Operator::name)};
}

INSTANTIATE_TEST_SUITE_P(All, EveryOperator, testing::ValuesIn(operator_names()),
                         [](const auto& test) { return test.param; });

TEST(Registry, HasAtLeast150StandardOperators) {
  EXPECT_GE(std::ranges::count_if(all_operators(), &Operator::is_standard), 150);
}

}  // namespace
}  // namespace opsmith
