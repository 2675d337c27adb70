#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <set>

#include "fuzz/generate.h"
#include "fuzz/motifs.h"
#include "fuzz/variation.h"
#include "ops/edits.h"
#include "ops/registry.h"

namespace opsmith {
namespace {

Graph drawn(const FuzzRequest& request, uint64_t seed) {
  return Generator(request).at(seed, seed).model.graph;
}

TEST(Motifs, AreAllValidByOnnxsChecker) {
  EXPECT_GT(library_motifs().size(), 200);
  for (const Graph& motif : library_motifs()) {
    EXPECT_EQ(onnx_objection(motif), std::nullopt) << motif.name;
    EXPECT_TRUE(rebuilt_if_sound(motif)) << motif.name;
  }
}

TEST(Motifs, ChangeInEveryWay) {
  const Graph motif =
      parse_onnx_text("g (float[3,8] x) => (y) { a = Softmax<axis=1>(x)  y = Sub<B=2.0>(a) }", 21)[0];
  const Stock stock({});
  std::set<std::string> seen;
  for (uint64_t seed = 0; seed < 400; ++seed) {
    Choices choices(seed);
    const Graph graph = varied(motif, stock, 50, choices);
    const TensorType& result = graph.type(graph.outputs[0].value);
    const Node& last = graph.nodes[graph.values[graph.outputs[0].value].producer];
    if (result.dtype != DType::float32) seen.insert("type");
    if (result.rank() != 2) seen.insert("rank");
    if (result.size() == 0) seen.insert("empty");
    if (last.op != "Sub") seen.insert("operator");
    if (graph.values[last.operands[0]].is_constant()) seen.insert("order");
    if (graph.nodes[0].op == "Softmax" && graph.nodes[0].attributes != motif.nodes[0].attributes)
      seen.insert("attribute");
    if (graph.nodes.size() == 3 && graph.outputs.size() == 1) seen.insert("no-op");
    if (graph.nodes.size() == 3 && graph.outputs.size() == 2) seen.insert("consumer");
    if (graph.inputs.size() == 2) seen.insert("input");
  }
  EXPECT_THAT(seen, testing::UnorderedElementsAre("type", "rank", "empty", "operator", "order", "attribute",
                                                  "no-op", "consumer", "input"));
}

RC_GTEST_PROP(Graphs, HaveTheNodesAskedFor, (uint64_t seed)) {
  const int64_t nodes = *rc::gen::inRange<int64_t>(1, 51);
  RC_ASSERT(std::ssize(drawn({.mean_elements = 256, .nodes = nodes}, seed).nodes) == nodes);
}

RC_GTEST_PROP(Graphs, DependOnTheSeedAloneAndSurviveCompositeJson, (uint64_t seed)) {
  const Graph graph = drawn({.mean_elements = 256}, seed);
  RC_ASSERT(to_onnx({graph}) == to_onnx({drawn({.mean_elements = 256}, seed)}));
  RC_ASSERT(to_onnx({graph}) == to_onnx({parse_composite_json(to_composite_json(graph))}));
}

RC_GTEST_PROP(Graphs, AreBuiltAroundTheNamedOperators, (uint64_t seed)) {
  const Strings names = drawn({.operators = {"erf", "top_k"}, .mean_elements = 256}, seed).operator_names();
  RC_ASSERT(std::ranges::contains(names, seed % 2 == 0 ? "Erf" : "TopK"));
}

TEST(Graphs, HaveConstantsSharedOperandsSymbolicExtentsAndManyOpsets) {
  const Generator generator({.mean_elements = 256, .nodes = 6});
  std::set<int> opsets;
  std::set<std::string> seen;
  for (uint64_t index = 0; index < 200; ++index) {
    const Graph graph = generator.at(1, index).model.graph;
    opsets.insert(graph.opset);
    if (!graph.symbolic_extents.empty()) seen.insert("symbolic");
    for (const Output& output : graph.outputs) {
      if (is_read(graph, output.value)) seen.insert("exposed");
    }
    for (const Node& node : graph.nodes) {
      if (node.operands.size() == 2 && node.operands[0] == node.operands[1]) seen.insert("shared");
    }
    for (const ValueId leaf : leaves_of(graph).data) {
      if (graph.values[leaf].is_constant()) seen.insert("constant");
    }
  }
  EXPECT_GT(opsets.size(), 8);
  EXPECT_THAT(seen, testing::UnorderedElementsAre("symbolic", "exposed", "shared", "constant"));
}

TEST(Graphs, TakeTheUsersOwnAsMotifs) {
  const Generator generator({.corpus = {OPSMITH_SOURCE_DIR "/corpus/optimizer/level1/adam.json"}});
  std::set<std::string> forms;
  for (uint64_t index = 0; index < 200; ++index) {
    const Case subject = generator.at(1, index);
    if (subject.name.starts_with("adam#")) forms.insert(to_onnx(subject.model));
  }
  EXPECT_GT(forms.size(), 15);
}

TEST(Graphs, CountTheStepsOfARecurrenceAsWork) {
  const auto admits = [](int steps, int batch) {
    const std::string text = fmt::format(
        "g (float[{},{},1] x, float[1,1,1] w, float[1,1,1] r) => (y) {{ y = RNN<hidden_size=1>(x, w, r) }}",
        steps, batch);
    return Stock({}).admits(parse_onnx_text(text, 21)[0]);
  };
  EXPECT_TRUE(admits(10, 4000));
  EXPECT_FALSE(admits(4000, 10));
}

TEST(Layouts, AreChosenIndependentlyAndPaddedToWholeBlocks) {
  const Graph graph = drawn(
      {.operators = {"conv"},
       .shapes = {{1, 24, 14, 14}, {40, 24, 3, 3}},
       .attributes = {{"pads", Ints{0, 0, 0, 0}}, {"strides", Ints{1, 1}}, {"dilations", Ints{1, 1}}},
       .layouts = {.input = "nhwc8h8w32c", .working = "NCHW8c", .output = "NHWC", .filter = "oihw8i32o4i"}},
      1);
  EXPECT_EQ(graph.type(graph.inputs[0]).shape, (Shape{1, 2, 2, 1, 8, 8, 32}));
  EXPECT_EQ(graph.type(graph.inputs[1]).shape, (Shape{2, 1, 3, 3, 8, 32, 4}));
  EXPECT_EQ(graph.type(graph.outputs[0].value).shape, (Shape{1, 12, 12, 40}));
  EXPECT_TRUE(std::ranges::any_of(
      graph.values, [](const Value& value) { return value.type.shape == Shape{1, 3, 14, 14, 8}; }));
  EXPECT_EQ(onnx_objection(graph), std::nullopt);
}

TEST(Edits, DoNotFillAVastEmptyTensor) {
  Graph draft = parse_onnx_text("g (float[0,200000,200000] x) => (y) { y = Neg(x) }", 21)[0];
  make_input(draft, 0, Tensor(draft.type(0)));
  resize(draft, leaves_of(draft), 0, 2);
  EXPECT_EQ(draft.type(0).size(), 0);
}

TEST(Edits, RefuseWhatTheSpecificationLeavesUndefined) {
  const auto is_sound = [](const char* text) {
    return rebuilt_if_sound(parse_onnx_text(text, 21)[0]).has_value();
  };
  EXPECT_THROW(is_sound("g (uint8[1] a, uint8[1,2] b, uint8[1,1] z) => (y) { y = MatMulInteger(a, b, , z) }"),
               InvalidInput);
  EXPECT_TRUE(is_sound("g (int32[3] x, int32[3] d) => (y) { y = Div(x, d) }"));
  EXPECT_FALSE(is_sound("g (int32[3] x, int32[3] d) => (y) { e = Sub(d, x)  y = Div(x, e) }"));
  EXPECT_FALSE(is_sound("g (float[3] x) => (y) <int64[1] i = {3}> { y = Gather(x, i) }"));
  EXPECT_FALSE(is_sound("g (float[3] x) => (y) <float[1,1] low = {0}> { y = Clip(x, low) }"));
}

}  // namespace
}  // namespace opsmith
