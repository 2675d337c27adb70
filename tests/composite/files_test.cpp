#include <onnx/checker.h>
#include <onnx/defs/parser.h>

#include "composite/npy.h"
#include "composite/onnx_tensor.h"
#include "fuzz/generate.h"
#include "ops/builder.h"
#include "ops/registry.h"
#include "tests/composite/support.h"

namespace opsmith {
namespace {

using testing::ElementsAre;
using enum DType;

onnx::ModelProto parse(const std::string& graph, int opset = 21) {
  const std::string text =
      fmt::format(R"(<ir_version: 10, opset_import: ["": {}, "own": 1]> g {})", opset, graph);
  onnx::ModelProto model;
  const auto status = onnx::OnnxParser::Parse(model, text.c_str());
  require(status.IsOK(), "{}", status.ErrorMessage());
  return model;
}

onnx::ModelProto checked(const std::string& bytes) {
  onnx::ModelProto model;
  require(model.ParseFromString(bytes), "not a model");
  onnx::checker::check_model(model, /*full_check=*/true);
  return model;
}

class Files : public testing::Test {
 protected:
  Model import(const onnx::ModelProto& model, const ReadOptions& options = {}) {
    return read_model(scratch.write("case/model.onnx", model.SerializeAsString()), options);
  }

  void store(const std::string& name, const Tensor& tensor) {
    onnx::TensorProto proto;
    write_onnx_tensor(tensor, proto);
    scratch.write("case/" + name, proto.SerializeAsString());
  }

  fs::path npy(const std::string& name, std::string_view dictionary, std::string_view data,
               char version = 1) {
    std::string length(version == 1 ? 2 : 4, '\0');
    length[0] = static_cast<char>(dictionary.size());
    return scratch.write(name, fmt::format("\x93NUMPY{}{}{}{}{}", version, '\0', length, dictionary, data));
  }

  Scratch scratch;
};

TEST_F(Files, OnnxInitializersAndConstantNodesAreConstants) {
  const onnx::ModelProto proto = parse(R"((float[2] x, float[2] w) => (float[2] t0) <float[2] w = {10, 20}> {
      half = Constant<value_float = 0.5>()
      t4 = Mul(x, w)
      t0 = Add(t4, half) })");
  const Model model = import(proto);
  EXPECT_EQ(model.graph.nodes.size(), 2);
  EXPECT_EQ(to_onnx(model), proto.SerializeAsString());
  const std::vector exposed{model.graph.nodes[0].results[0], model.graph.outputs[0].value};
  EXPECT_EQ(checked(to_onnx(model, exposed)).graph().output(1).name(), "t4");
  EXPECT_EQ(outputs_of(model, {{1, 2}}, exposed), (Rows{{10.5, 40.5}, {10, 40}, {10.5, 40.5}}));
}

TEST_F(Files, OnnxTensorsComeInEveryEncoding) {
  const auto decoded = [](const std::string& text) {
    onnx::TensorProto proto;
    require(onnx::OnnxParser::Parse(proto, text.c_str()).IsOK(), "bad tensor");
    return read_onnx_tensor(proto, {});
  };
  EXPECT_THAT(decoded("int8[2] {-128, 5}").integers(), ElementsAre(-128, 5));
  EXPECT_THAT(decoded("bool[2] {0, 1}").integers(), ElementsAre(0, 1));
  EXPECT_THAT(decoded("uint32[2] {4294967295, 1}").integers(), ElementsAre(4294967295, 1));
  EXPECT_THAT(decoded("int64[1] {9007199254740993}").integers(), ElementsAre(9007199254740993));
  EXPECT_THAT(decoded("double[1] {0.1}").reals(), ElementsAre(0.1));
  EXPECT_THAT(decoded("float16[2] {15360, 49152}").reals(), ElementsAre(1, -2));
  EXPECT_THAT(decoded("int4[3] {241, 7}").integers(), ElementsAre(1, -1, 7));
  EXPECT_THAT([&] { decoded("float[3] {1, 2}"); }, refuses("2 values do not fill float32[3]"));
}

TEST_F(Files, SymbolicExtentsComeFromOptions) {
  const onnx::ModelProto proto = parse("(float[batch, ?] x) => (float[batch, ?] y) { y = Neg(x) }");
  EXPECT_THAT([&] { import(proto); },
              refuses("input 'x': its extent 'batch' is symbolic; give it a value with --dim batch=N"));
  EXPECT_THAT(import(proto, {{{"batch", 2}, {"x:1", 3}}}).graph.output_types(),
              ElementsAre(TensorType{float32, {2, 3}}));
}

TEST_F(Files, StoredInputsSettleShapes) {
  const onnx::ModelProto proto =
      parse("(float[n] x, int64[2] shape) => (float[?, ?] y) { y = Reshape(x, shape) }");
  EXPECT_THAT([&] { import(proto, {{{"n", 6}}}); },
              refuses<NoReference>("depends on the values of input 'shape'"));
  for (const auto& [number, rows] : {std::pair{2, 3}, {9, 2}, {10, 3}}) {
    store(fmt::format("test_data_set_{}/input_0.pb", number), Tensor({float32, {6}}));
    store(fmt::format("test_data_set_{}/input_1.pb", number),
          Tensor::of_integers({int64, {2}}, Ints{rows, -1}));
  }
  const Model model = read_model(scratch.path() / "case");
  EXPECT_THAT(model.graph.output_types(), ElementsAre(TensorType{float32, {3, 2}}));
  EXPECT_EQ(model.data_sets.size(), 2);
  EXPECT_THAT(model.skipped_data_sets, ElementsAre("test_data_set_9"));

  store("test_data_set_2/input_0.pb", Tensor({int32, {6}}));
  EXPECT_THAT([&] { read_model(scratch.path() / "case"); },
              refuses("input_0.pb is int32[6], but input 'x' is float32[?]"));
}

TEST_F(Files, ExternalDataStaysInsideTheFolder) {
  const auto importing = [&](const std::string& location, int offset) {
    return import(parse(
        fmt::format(R"(() => (int8[2] y) <int8[2] w = ["location": "{}", "offset": "{}"]> {{ y = Neg(w) }})",
                    location, offset)));
  };
  scratch.write("case/weights.bin", "\1\2\3");
  const fs::path outside = scratch.write("outside.bin", "\1\2\3");
  fs::create_symlink(outside, scratch.path() / "case/link.bin");
  EXPECT_THAT(importing("weights.bin", 1).graph.values[0].contents->integers(), ElementsAre(2, 3));
  EXPECT_THAT([&] { importing("weights.bin", 2); }, refuses("truncated"));
  fs::create_directory_symlink(scratch.path(), scratch.path() / "case/up");
  for (const std::string& location :
       Strings{"../outside.bin", outside, "link.bin", "up/outside.bin", "missing.bin"})
    EXPECT_THAT([&] { importing(location, 0); }, refuses("inside the model's folder")) << location;
}

TEST_F(Files, OlderOpsetsAreConvertedAndFunctionsInlined) {
  const Model old =
      import(parse("(float[2, 2] x) => (float[2] y) { y = ReduceSum<axes = [1], keepdims = 0>(x) }", 11));
  EXPECT_EQ(old.graph.opset, oldest_opset);
  EXPECT_EQ(outputs_of(old, {counting(4)}), (Rows{{1, 5}}));

  const Model inlined = import(parse(R"((float[2] x) => (float[2] y) { y = own.Twice(x) }
      <domain: "own", opset_import: ["": 21]> Twice (a) => (b) { minus = Neg(a)  b = Sub(a, minus) })"));
  EXPECT_EQ(outputs_of(inlined, {{1, 2}}), (Rows{{2, 4}}));
  EXPECT_EQ(outputs_of(inlined, {{1, 2}}, inlined.graph.nodes[0].results), (Rows{{2, 4}, {-1, -2}}));
}

TEST_F(Files, OnnxThatIsOutOfScopeHasNoReference) {
  const auto importing = [&](const std::string& graph, int opset = 21) {
    return [=, this] { import(parse(graph, opset)); };
  };
  EXPECT_THAT(importing("(float[2] x) => (float[2] y) { y = own.Magic(x) }"),
              refuses<NoReference>("own.Magic"));
  EXPECT_THAT(importing("(float[2] x) => (float[2] y) { y = Rsqrt(x) }"), refuses<NoReference>("Rsqrt"));
  EXPECT_THAT(importing("(string[2] x) => (string[2] y) { y = Identity(x) }"),
              refuses<NoReference>("STRING"));
  EXPECT_THAT(importing("(seq(float[2]) x) => (seq(float[2]) y) { y = Identity(x) }"),
              refuses<NoReference>("dense tensors"));
  EXPECT_THAT(importing("(float[2] x) => (float[2] y) { y = Neg(x) }", 999),
              refuses<NoReference>("opset 999"));
  // The body's operands are those of opset 8, which converting would change.
  EXPECT_THAT(importing(R"((float[1, 2] a, float[1, 3, 2] x) => (float[1, 2] y) {
                  y = Scan<num_scan_inputs = 1, body = b (float[2] s, float[2] e) => (float[2] t) { t = Add(s, e) }>("", a, x) })",
                        8),
              refuses<NoReference>("control flow"));
}

TEST_F(Files, BrokenOnnxIsInvalid) {
  EXPECT_THAT([&] { import(parse("(float[2] x) => (float[3] y) { y = Neg(x) }")); },
              refuses("output 'y': it is declared as float32[3], but the nodes give float32[2]"));
  EXPECT_THAT([&] { import(parse("(float[2] x) => (float[2] y) { y = Neg(z) }")); },
              refuses("node 1 (Neg): tensor 'z' is undefined"));
  const std::string bytes = parse("(float[2] x) => (float[2] y) { y = Neg(x) }").SerializeAsString();
  EXPECT_THAT([&] { read_model(scratch.write("cut.onnx", bytes.substr(0, 20))); },
              refuses("cut.onnx: not an ONNX model"));
}

TEST_F(Files, ExportGivesEveryOutputANameOfItsOwn) {
  GraphBuilder builder(13);
  const ValueId x = builder.input("x", {float32, {1}});
  builder.input("x_new", {float32, {1}});
  const ValueId negated = builder.apply("Neg", {x});
  builder.apply("Assign", {x, negated});
  for (const ValueId value : {negated, negated, x, builder.constant(Tensor::filled({float32, {1}}, 7))})
    builder.output(value);
  const Model model{std::move(builder).finish()};
  EXPECT_EQ(checked(to_onnx(model, {negated})).ir_version(), 7);
  EXPECT_EQ(outputs_of(model, {{3}, {0}}, {negated}), (Rows{{-3}, {-3}, {3}, {7}, {-3}, {-3}}));
}

TEST_F(Files, ExportsPassTheCheckerAndImportAgain) {
  for (uint64_t index = 0; index < 20 * all_operators().size(); ++index) {
    const Model model =
        Generator({.operators = {all_operators()[index % all_operators().size()].name}, .mean_elements = 64})
            .at(1, index)
            .model;
    SCOPED_TRACE(describe(model.graph));
    // A file alone does not say what such an input holds.
    if (std::ranges::any_of(model.graph.inputs,
                            [&](ValueId id) { return model.graph.values[id].contents.has_value(); }))
      continue;
    std::vector<TensorType> stored = model.graph.output_types();
    std::ranges::transform(stored, stored.begin(), storage_type);
    EXPECT_NO_THROW(EXPECT_EQ(import(checked(to_onnx(model))).graph.output_types(), stored));
  }
}

TEST_F(Files, WrittenDataSetsReadBack) {
  const Model model = import(parse("(float[2] x) => (float[2] y) { y = Neg(x) }"));
  const DataSet data{.inputs = {Tensor::filled({float32, {2}}, 1)},
                     .outputs = {Tensor::filled({int8, {3}}, 5)}};
  write_onnx_data_set(model.graph, data, scratch.path() / "case/test_data_set_0");
  const DataSet copy = read_model(scratch.path() / "case").data_sets.at(0);
  EXPECT_EQ(copy.inputs, data.inputs);
  EXPECT_EQ(copy.outputs, data.outputs);
}

TEST_F(Files, NpyComesInAnyVersionAndOrder) {
  const auto read = [&](std::string_view dictionary, std::string_view data, char version = 1) {
    return read_npy(npy("x.npy", dictionary, data, version), bfloat16);
  };
  EXPECT_EQ(read("{'descr': '|i1', 'fortran_order': True, 'shape': (2, 3), }", "\1\4\2\5\3\6", 3),
            Tensor::of_integers({int8, {2, 3}}, Ints{1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(read("{'descr': '>u2', 'fortran_order': False, 'shape': (1,), }", "\1\2", 2),
            Tensor::filled({uint16, {1}}, 258));
  EXPECT_EQ(read("{'descr': '<V2', 'fortran_order': False, 'shape': (), }", "\x80\x3f"),
            Tensor::filled({bfloat16, {}}, 1));
  EXPECT_EQ(read("{'descr': '<c8', 'fortran_order': False, 'shape': (1,), }", "12345678").dtype(), complex64);
  EXPECT_THAT([&] { read("{'descr': '|O', 'fortran_order': False, 'shape': (), }", ""); },
              refuses("type 'O'"));
  EXPECT_THAT([&] { read("{'descr': '<f4', 'fortran_order': False, 'shape': (99999999999,), }", "1"); },
              refuses("truncated"));
  EXPECT_THAT([&] { read_npy(scratch.write("x.npy", "1, 2, 3, 4"), float32); }, refuses("not a .npy file"));
}

TEST_F(Files, NpyDataSetsGoByTensorName) {
  const Graph graph = parse_composite_json(
      composite({"x int8 []"}, "{'name': 'Neg', 'input_desc': ['x'], 'output_desc': '/layer/y'}"));
  npy("inputs/x.npy", "{'descr': '|i1', 'fortran_order': False, 'shape': (1,), }", "\2");
  EXPECT_THAT([&] { read_npy_data_set(graph, scratch.path()); }, refuses("y.npy: cannot be read"));
  npy("outputs/layer/y.npy", "{'descr': '|u1', 'fortran_order': False, 'shape': (2,), }", "\3\3");
  const DataSet data = read_npy_data_set(graph, scratch.path());
  EXPECT_THAT(data.inputs, ElementsAre(Tensor::filled({int8, {}}, 2)));
  EXPECT_THAT(data.outputs, ElementsAre(Tensor::filled({uint8, {2}}, 3)));
  npy("inputs/x.npy", "{'descr': '|u1', 'fortran_order': False, 'shape': (), }", "\2");
  EXPECT_THAT([&] { read_npy_data_set(graph, scratch.path()); },
              refuses("is uint8[], but the graph takes int8[]"));
}

TEST_F(Files, SearchFindsEachCaseOnceAndNothingElse) {
  const std::string graph = composite({}, "");
  for (const char* name : {"b/é.info", "a.JSON", "alone.onnx", "test/model.onnx", "test/graph.json",
                           "test/test_data_set_0/input_0.pb", "notes.txt", "._a.json", "out/results.jsonl",
                           "out/findings/1/graph.json"})
    scratch.write(name, graph);
  scratch.write("settings.json", R"({"jobs": 2})");
  scratch.write("broken.json", R"({"op": )");
  const fs::path& root = scratch.path();
  fs::create_directory_symlink(root, root / "b/loop");
  EXPECT_THAT(find_models({root / "test/", root, root / "b/../a.JSON"}),
              ElementsAre(root / "a.JSON", root / "alone.onnx", root / "b/é.info", root / "broken.json",
                          root / "test"));
  EXPECT_THAT([&] { find_models({root / "missing"}); }, refuses("missing: No such file"));
}

}  // namespace
}  // namespace opsmith
