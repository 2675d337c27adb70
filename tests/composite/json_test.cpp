#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <cmath>
#include <map>

#include "fuzz/generate.h"
#include "ops/builder.h"
#include "ops/lower.h"
#include "ops/registry.h"
#include "runner/check.h"
#include "tests/composite/support.h"

namespace opsmith {
namespace {

using testing::ElementsAre;
using enum DType;

Graph read(const Strings& inputs, std::string_view nodes, std::string_view more = "") {
  return parse_composite_json(composite(inputs, nodes, more));
}

TEST(CompositeJson, InfersWhatAShortFileLeavesOut) {
  const Graph graph = read({"x FP16 2x2"}, R"(
      {'name': 'mul', 'input_desc': [0.5, 'x'], 'output_desc': 'half'},
      {'name': 'reduce_sum', 'input_desc': ['half'], 'attr': {'axes': 1}})");
  EXPECT_THAT(graph.output_types(), ElementsAre(TensorType{float16, {2, 1}}));
  EXPECT_EQ(outputs_of({graph}, {{1, 2, 3, 4}}), (Rows{{1.5, 3.5}}));
}

TEST(CompositeJson, TakesLeftOutOperandsAndAnOpset) {
  const Graph graph =
      read({"x float32 6"}, "{'name': 'Slice', 'input_desc': ['x', [1], [6], null, [2]]}", "'opset': 13");
  EXPECT_EQ(graph.opset, 13);
  EXPECT_EQ(outputs_of({graph}, {counting(6)}), (Rows{{1, 3, 5}}));
}

TEST(CompositeJson, IgnoresByteOrderMarkCommentsAndCarriageReturns) {
  const std::string clean = composite({"x float32 2"}, "{'name': 'Neg', 'input_desc': ['x']}");
  const std::string saved = "\xEF\xBB\xBF// A kernel.\r\n" + clean + " /* end */\r\n";
  EXPECT_EQ(to_composite_json(parse_composite_json(saved)), to_composite_json(parse_composite_json(clean)));
}

TEST(CompositeJson, LaterReadsSeeWhatWasWrittenInPlace) {
  const Graph graph = read({"a float32 2", "b float32 2"}, R"(
      {'name': 'InplaceAssign', 'input_desc': ['a', 'b', 'b'], 'output_desc': 'fake', 'attr': {'fake_output': true}},
      {'name': 'Add', 'input_desc': ['a', 1], 'output_desc': 'next'},
      {'name': 'Assign', 'input_desc': ['a', 'next'], 'output_desc': 'written'},
      {'name': 'Sub', 'input_desc': ['a', {'tensor_name': 'a', 'original': true}], 'output_desc': 'change'})",
                           "'output_desc': ['a', 'fake', 'change', 'written']");
  EXPECT_THAT(output_names(graph), ElementsAre("change", "written", "a"));
  EXPECT_EQ(graph.outputs.back().overwrites, graph.inputs.front());
  EXPECT_EQ(outputs_of({graph}, {{1, 2}, {10, 20}}), (Rows{{10, 19}, {11, 21}, {11, 21}}));
}

TEST(CompositeJson, TargetOfAnAtomicSumStartsAsZeros) {
  const Graph graph = read({"x float32 2x3", "total float32 3", "other float32 3"}, R"(
      {'name': 'ReduceSum', 'input_desc': ['x'], 'output_desc': 'sum', 'attr': {'axis': 0, 'enable_atomic_add': true}},
      {'name': 'InplaceAssign', 'input_desc': ['total', 'sum', 'sum']},
      {'name': 'InplaceAssign', 'input_desc': ['other', 'total', 'sum']})");
  EXPECT_EQ(graph.values[graph.inputs[1]].contents, Tensor({float32, {3}}));
  EXPECT_FALSE(graph.values[graph.inputs[2]].contents);
}

TEST(CompositeJson, ResultsTakeTheirDeclaredTypesAndShapes) {
  const Graph graph = read({"x float32 2"}, R"(
      {'name': 'Greater', 'input_desc': ['x', 0], 'output_desc': {'tensor_name': 'p', 'data_type': 'float32', 'shape': [1, 2]}},
      {'name': 'Select', 'input_desc': ['p', 'x', {'value': 7, 'shape': [2, 2]}], 'output_desc': {'tensor_name': 'y', 'shape': [2, 2, 2]}})",
                           "'output_desc': ['p', 'y']");
  EXPECT_THAT(graph.output_types(), ElementsAre(TensorType{float32, {1, 2}}, TensorType{float32, {2, 2, 2}}));
  EXPECT_EQ(outputs_of({graph}, {{-1, 3}}), (Rows{{0, 1}, {7, 3, 7, 3, 7, 3, 7, 3}}));
}

TEST(CompositeJson, BlocksAnOrdinaryOperandBesideAFractalOne) {
  // A matrix of 16 rows and 32 columns; each gets its own number added.
  const auto added = [](const std::string& operand, const Reals& values) {
    const Graph graph =
        read({"x float32 2x1x16x16", operand},
             "{'name': 'Add', 'input_desc': [{'tensor_name': 'x', 'format': 'FRACTAL_NZ'}, 'b']}");
    return outputs_of({graph}, {Reals(512), values})[0];
  };
  const Reals by_column = added("b float32 32", counting(32));
  const Reals by_row = added("b float32 16x1", counting(16));
  for (int i = 0; i < 512; ++i) {
    EXPECT_EQ(by_column[i], (i / 256 * 16) + (i % 16));
    EXPECT_EQ(by_row[i], i / 16 % 16);
  }
}

TEST(CompositeJson, ReadsVersionTwo) {
  const Graph graph = read({"x int32 2x2"}, R"(
      {'name': 'Cast', 'input_desc': ['x', {'data_type': 'int64', 'shape': [1], 'value': 43}],
       'output_desc': {'tensor_name': 'a', 'data_type': 'float32'}},
      {'name': 'ReduceSum', 'input_desc': ['a', {'data_type': 'int64', 'shape': [2], 'value': [0, 1]}], 'output_desc': 'b'},
      {'name': 'Reshape', 'input_desc': ['b', {'data_type': 'int64', 'shape': [0], 'value': 187665893962784}],
       'output_desc': {'tensor_name': 'c', 'shape': [1]}})",
                           "'process': 'aicore', 'version': 2");
  EXPECT_THAT(graph.output_types(), ElementsAre(TensorType{float32, {1}}));
  EXPECT_EQ(outputs_of({graph}, {{1, 2, 3, 4}}), (Rows{{10}}));
}

TEST(CompositeJson, TellsHintsFromMisspeltAttributes) {
  const auto with = [](const std::string& attributes, std::string_view more = "") {
    return [=] {
      read({"x float32 2x2"}, "{'name': 'ReduceSum', 'input_desc': ['x'], " + attributes + "}", more);
    };
  };
  EXPECT_THAT(with("'attr': {'keepdim': 0}"), refuses("no attribute 'keepdim'; did you mean keepdims?"));
  EXPECT_THAT(with("'attr': {'dimension': 0}"), refuses("no attribute 'dimension'"));
  EXPECT_THAT(with("'attr': [{'name': 'keepdim', 'data_type': 'int', 'value': 0}]"),
              refuses("did you mean keepdims?"));
  EXPECT_THAT(with("'attributes': {'axes': 0}"), refuses("unknown key 'attributes'; did you mean attr?"));
  EXPECT_NO_THROW(with("'attr': [{'name': 'stitch', 'data_type': 'str', 'value': 'common'}]")());
  EXPECT_NO_THROW(with("'attr': {'tiles': [[1, 2], {'a': null}]}, 'impl_path': ''", dumped)());
}

TEST(CompositeJson, NamesTheNodeAndTheCause) {
  const auto reading = [](const std::string& second) {
    return [=] {
      read({"x float32 2x3", "w float32 4"},
           "{'name': 'Neg', 'input_desc': ['x'], 'output_desc': 'first'}, " + second);
    };
  };
  const std::map<std::string, std::string> causes = {
      {"{'name': 'Abs', 'input_desc': ['frist']}", "node 2 (Abs): tensor 'frist' is undefined"},
      {"{'name': 'Abs', 'input_desc': ['y'], 'output_desc': 'y'}", "tensor 'y' is undefined"},
      {"{'name': 'Abs', 'input_desc': ['x'], 'output_desc': 'first'}", "tensor 'first' is defined twice"},
      {"{'name': 'Add', 'input_desc': ['x', 'w']}", "shapes [2, 3] and [4] do not broadcast"},
      {"{'name': 'Abs', 'input_desc': [{'tensor_name': 'x', 'shape': [3, 2]}]}",
       "is float32[2, 3], but is described here as float32[3, 2]"},
      {"{'name': 'Abs', 'input_desc': ['x'], 'output_desc': {'tensor_name': 'y', 'shape': [3, 2]}}",
       "declared with shape [3, 2]"},
      {"{'name': 'Abs', 'input_desc': [{'value': 1, 'shape': [4294967296, 4294967296]}]}",
       "past the limit of 2^40"},
      {"{'name': 'Abs', 'input_desc': [{'value': 1, 'shape': [1e30]}]}", "is no int64"},
      {"{'name': 'Abs', 'input_desc': [{'value': [1, 2], 'shape': [3]}]}", "2 values do not fill"},
      {"{'name': 'Abs', 'input_desc': [{'value': 300, 'data_type': 'int8'}]}",
       "300 is out of the range of int8"},
      {"{'name': 'Sqrrt', 'input_desc': ['x']}", "did you mean Sqrt"},
      {"{'name': 'MatMul', 'input_desc': []}", "lacks operand 1"},
      {"{'name': 'Abs', 'name': 'Neg'}", "the key 'name' is given twice"},
      {"7", "node 2 has no 'name'"},
  };
  for (const auto& [node, cause] : causes) EXPECT_THAT(reading(node), refuses(cause));
  EXPECT_THAT(reading("{'name': 'Custom', 'input_desc': ['x']}"), refuses<NoReference>("never runs"));
}

TEST(CompositeJson, RefusesFilesThatAreBrokenOrPastTheLimits) {
  const Scratch scratch;
  const auto reading = [&](const std::string& text) {
    return [path = scratch.write("kernel.json", text)] { read_model(path); };
  };
  const std::string clean = composite({"x float32 2"}, "{'name': 'Neg', 'input_desc': ['x']}");
  EXPECT_THAT(reading(clean.substr(0, 50)), refuses("kernel.json: the file is truncated"));
  EXPECT_THAT(reading(""), refuses("empty"));
  EXPECT_THAT(reading(std::string("\xFF\xFE{\0}\0", 6)), refuses("UTF-16"));
  EXPECT_THAT(reading("{}"), refuses("no list 'op_desc'"));
  EXPECT_THAT(reading(std::string(1000, '[')), refuses("limit of 64 levels"));
  EXPECT_THAT(reading(composite({}, fmt::format("{}", fmt::join(Ints(100'001), ",")))),
              refuses("limit of 100000"));
  const auto read_large = reading(clean);
  fs::resize_file(scratch.path() / "kernel.json", (64 << 20) + 1);
  EXPECT_THAT(read_large, refuses("limit of 64 MiB"));
}

void expect_same_values(const Graph& a, std::span<const ValueId> in_a, const Graph& b,
                        std::span<const ValueId> in_b) {
  ASSERT_EQ(in_a.size(), in_b.size());
  for (size_t i = 0; i < in_a.size(); ++i) {
    ASSERT_EQ(in_a[i] == absent, in_b[i] == absent);
    if (in_a[i] == absent) continue;
    const Value& x = a.values[in_a[i]];
    const Value& y = b.values[in_b[i]];
    EXPECT_TRUE(std::tie(x.name, x.type, x.producer, x.is_input) ==
                std::tie(y.name, y.type, y.producer, y.is_input))
        << x.name;
    EXPECT_TRUE(x.producer >= 0 || x.contents == y.contents) << x.name;
  }
}

void expect_round_trip(const Graph& graph) {
  const std::string text = to_composite_json(graph);
  SCOPED_TRACE(text);
  const Graph copy = parse_composite_json(text);
  EXPECT_EQ(std::tie(copy.name, copy.opset), std::tie(graph.name, graph.opset));
  expect_same_values(graph, graph.inputs, copy, copy.inputs);
  ASSERT_EQ(copy.nodes.size(), graph.nodes.size());
  for (size_t i = 0; i < graph.nodes.size(); ++i) {
    const Node& a = graph.nodes[i];
    const Node& b = copy.nodes[i];
    EXPECT_TRUE(std::tie(a.op, a.name, a.attributes) == std::tie(b.op, b.name, b.attributes)) << a.op;
    expect_same_values(graph, a.operands, copy, b.operands);
    expect_same_values(graph, a.results, copy, b.results);
  }
  ASSERT_EQ(output_names(copy), output_names(graph));
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    expect_same_values(graph, std::array{graph.outputs[i].value, graph.outputs[i].overwrites}, copy,
                       std::array{copy.outputs[i].value, copy.outputs[i].overwrites});
  }
}

RC_GTEST_PROP(CompositeJson, RoundTripsEveryOperator, (uint64_t seed)) {
  for (size_t index = 0; index < all_operators().size(); ++index)
    expect_round_trip(
        Generator({.operators = {all_operators()[index % all_operators().size()].name}, .mean_elements = 64})
            .at(seed, index)
            .model.graph);
  RC_ASSERT(!testing::Test::HasFailure());
}

RC_GTEST_PROP(CompositeJson, RoundTripsTheBitsOfConstants, (uint64_t seed)) {
  Choices choices(seed);
  GraphBuilder builder;
  for (const DTypeInfo& type : all_dtypes()) {
    const Tensor contents({type.dtype, {2, 3}});
    for (std::byte& byte : contents.bytes())
      byte = static_cast<std::byte>(choices.below(type.kind == Kind::boolean ? 2 : 256));
    // A NaN's payload is not kept.
    const Tensor stored = contents.viewed_as(storage_type(contents.type()));
    for (int64_t i = 0; i < stored.size(); ++i) {
      if (std::isnan(stored.real(i))) stored.set_real(i, NAN);
    }
    builder.output(builder.constant(contents));
  }
  builder.output(
      builder.constant(Tensor::of_reals({float32, {4}}, Reals{NAN, -INFINITY, -0.0, 7.038531e-26F})));
  builder.output(builder.constant(Tensor::of_integers({int64, {2}}, Ints{INT64_MIN, (1LL << 53) + 1})));
  expect_round_trip(std::move(builder).finish());
  RC_ASSERT(!testing::Test::HasFailure());
}

TEST(CompositeJson, RoundTripsWritesInPlaceAndRenamedOutputs) {
  GraphBuilder builder;
  const ValueId x = builder.input("a \"quoted\" name", {float32, {2}});
  const ValueId total = builder.input("total", {float32, {2}});
  builder.fix(total, Tensor::filled({float32, {2}}, 3));
  const ValueId negated = builder.add("Neg", {x}, {}, 1, "negation").front();
  builder.apply("Assign", {total, negated});
  builder.output(builder.apply("Add", {total, negated}), "sum");
  builder.output(negated, "one");
  builder.output(negated, "two");
  builder.output(x);
  const Graph graph = std::move(builder).finish("writes");
  expect_round_trip(graph);
  expect_round_trip(lower(graph, &Operator::is_standard).graph);
}

TEST(Corpus, PassesOnOnnxRuntime) {
  const std::vector<fs::path> paths = find_models({OPSMITH_SOURCE_DIR "/corpus"});
  EXPECT_GE(paths.size(), 40);
  for (const fs::path& path : paths) {
    // Without the boundary set, whose NaNs ONNX Runtime's Erf loses.
    const Result result = check({.name = path, .model = read_model(path)}, onnxruntime(), {.input_sets = 2});
    EXPECT_EQ(to_string(result.verdict), "pass") << path << ": " << result.reason;
  }
}

TEST(AkgGraphs, AllReadAndExport) {
  const fs::path folder = OPSMITH_SOURCE_DIR "/../shared/akg";
  if (!fs::exists(folder)) GTEST_SKIP() << folder << " is absent";
  const std::vector<fs::path> paths = find_models({folder});
  EXPECT_EQ(paths.size(), 2528);
  for (const fs::path& path : paths) {
    const Model model = read_model(path);
    EXPECT_FALSE(to_onnx(model).empty());
    expect_round_trip(model.graph);
  }
}

}  // namespace
}  // namespace opsmith
