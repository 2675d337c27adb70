#include "runner/check.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "ops/builder.h"
#include "tests/faults/networks.h"
#include "tests/faults/planting.h"

namespace opsmith {
namespace {

using testing::HasSubstr;

Result checked(Model model, const CheckOptions& options = {}) {
  Backend backend({});
  return check({.name = "case", .model = std::move(model), .seed = 1}, backend, options);
}

Model with_fault(const Graph& graph, std::string_view fault, size_t position) {
  return plant({graph}, fault_named(fault), [&](size_t node) { return node == position; }).value();
}

Graph single(const char* op, const std::vector<TensorType>& types) {
  GraphBuilder builder;
  std::vector<ValueId> operands;
  for (const TensorType& type : types) operands.push_back(builder.input({}, type));
  builder.output(builder.apply(op, operands));
  return std::move(builder).finish();
}

TEST(Check, ADeepGraphPassesOnlyWithIntermediatesExposedAndSaysSo) {
  const Result result = checked({transformer(3, DType::float32)});
  EXPECT_EQ(result.verdict, Verdict::pass) << result.reason;
  EXPECT_THAT(result.reason, HasSubstr("only with intermediates exposed"));
}

TEST(Check, ALargeGraphPassesWithSomeExposedAndStillNamesAWrongNode) {
  GraphBuilder builder;
  Term x(builder, builder.input("x", {DType::float16, {2048, 1024}}));
  for (int link = 0; link < 20; ++link) x = x * x.scalar(link % 2 == 0 ? 1.1 : 0.9);
  builder.output(x.id());
  const Graph graph = std::move(builder).finish();
  EXPECT_THAT(checked({graph}, {.input_sets = 1}).reason, HasSubstr("only with intermediates exposed"));
  EXPECT_THAT(checked(with_fault(graph, "result in bfloat16", 9), {.input_sets = 1}).reason,
              HasSubstr("first wrong at node 9"));
}

TEST(Check, NamesTheLayerThatIsComputedInBfloat16) {
  const Graph graph = perceptron(6, DType::float32);
  const size_t middle = std::find_if(graph.nodes.begin() + 8, graph.nodes.end(),
                                     [](const Node& node) { return node.op == "MatMul"; }) -
                        graph.nodes.begin();
  // Without the boundary set, whose NaNs ONNX Runtime's Erf loses.
  const Result result = checked(with_fault(graph, "result in bfloat16", middle), {.input_sets = 2});
  EXPECT_EQ(result.verdict, Verdict::wrong);
  EXPECT_THAT(result.reason, HasSubstr("first wrong at node " + std::to_string(middle) + " (MatMul)"));
}

TEST(Check, EachInputSetCatchesWhatThoseBeforeItMiss) {
  const TensorType row{DType::float32, {1000}};
  const TensorType million{DType::float32, {1000000}};
  EXPECT_EQ(checked(with_fault(single("Exp", {row}), "function off by 2e-5", 0)).input_set, "ordinary");
  EXPECT_EQ(checked(with_fault(single("ReduceSum", {million}), "dropped element", 0)).input_set, "exact");
  EXPECT_EQ(checked(with_fault(single("Identity", {{DType::int64, {1000}}}), "integers through floats", 0))
                .input_set,
            "boundary");
  EXPECT_EQ(checked(with_fault(single("MatMul", {{DType::float32, {8, 8192}}, {DType::float32, {8192, 4}}}),
                               "factors in float16", 0))
                .input_set,
            "sparse");
}

}  // namespace
}  // namespace opsmith
