
#include <cmath>
#include <sstream>

#include "fuzz/generate.h"
#include "graph/layout.h"
#include "ops/registry.h"
#include "runner/check.h"
#include "tests/composite/support.h"

namespace opsmith {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;
using testing::Pointwise;

/// One node as MindSpore would write it, on inputs named a, b, c... of the given types and shapes.
Graph one_node(std::string_view op, Strings inputs, std::string_view attributes = "",
               std::string_view result = "") {
  Strings names;
  for (std::string& input : inputs) {
    const char name = static_cast<char>('a' + names.size());
    names.push_back(fmt::format("'{}'", name));
    input = fmt::format("{} {}", name, input);
  }
  return parse_composite_json(composite(
      inputs,
      fmt::format(
          "{{'name': '{}', 'input_desc': [{}], 'attr': {{{}}}, 'output_desc': {{'tensor_name': 'y'{}{}}}}}",
          op, fmt::join(names, ", "), attributes, result.empty() ? "" : ", ", result),
      dumped));
}

Reals result_of(const Graph& graph, const Rows& inputs) { return outputs_of({graph}, inputs).front(); }
Shape shape_of(const Graph& graph) { return graph.output_types().front().shape; }

TEST(AkgOperators, KnowsEveryNameOfAkgsHarness) {
  std::istringstream names(
      "ACos Abs Acosh Add AddN Asin Asinh Assign Atan2 BatchMatMul BroadcastTo CImag CReal CSRDiv CSRGather "
      "CSRMM "
      "CSRMV CSRMul CSRReduceSum Cast Complex Concat Conv2D Cos CumSum Div ElemAny Equal EquivFormat Erf Exp "
      "ExpandDims Expm1 FastGeLU Floor FloorDiv FloorMod Gather GatherNd Greater GreaterEqual InplaceAssign "
      "IsFinite "
      "IsInf IsNan LayoutTransform Less LessEqual Log LogicalAnd LogicalNot LogicalOr MatMul Maximum Minimum "
      "Mod Mul "
      "Neg NotEqual OneHot PadAkg Pool2D Pow RealDiv Reciprocal ReduceMax ReduceMin ReduceProd ReduceSum "
      "Reshape "
      "Rsqrt Select SelectGT SelectLT Sign Sin Sqrt StridedSlice Sub Tanh TensorAdd TensorScatterAdd Tile "
      "TransData "
      "Transpose UnPadAkg UnsortedSegmentSum ZerosLike");
  for (std::string name; names >> name;) EXPECT_NE(find_operator(name), nullptr) << name;
}

TEST(AkgOperators, Expm1AndAtan2StaySharpNearZero) {
  const Reals small{1e-20F, -1e-9F, 3e-5F, -0.5, 20};
  const Reals grown = result_of(one_node("Expm1", {"float32 5"}), {small});
  const Reals angles = result_of(one_node("Atan2", {"float32 5", "float32 1"}), {small, {2}});
  for (size_t i = 0; i < small.size(); ++i) {
    EXPECT_NEAR(grown[i] / std::expm1(small[i]), 1, 1e-6);
    EXPECT_NEAR(angles[i] / std::atan2(small[i], 2), 1, 1e-6);
  }
}

TEST(AkgOperators, Atan2CoversEveryQuadrantAndAxis) {
  Rows points(2);
  Reals expected;
  for (const double y : Reals{-INFINITY, -2, 0, 3, INFINITY}) {
    for (const double x : Reals{-INFINITY, -3, 0, 1, INFINITY}) {
      points[0].push_back(y);
      points[1].push_back(x);
      expected.push_back(std::atan2(y, x));
    }
  }
  EXPECT_THAT(result_of(one_node("Atan2", {"float32 25", "float32 25"}), points),
              Pointwise(DoubleNear(1e-6), expected));
}

TEST(AkgOperators, DividesAsNumPyDoes) {
  const Rows operands{{7, -7, 7, -7, 6}, {2, 2, -2, -2, -3}};
  for (const std::string type : {"int32 5", "float32 5"}) {
    EXPECT_THAT(result_of(one_node("FloorDiv", {type, type}), operands), ElementsAre(3, -4, -4, 3, -2));
    EXPECT_THAT(result_of(one_node("FloorMod", {type, type}), operands), ElementsAre(1, 1, -1, -1, 0));
    EXPECT_THAT(result_of(one_node("Mod", {type, type}), operands), ElementsAre(1, -1, 1, -1, 0));
  }
}

TEST(AkgOperators, Elementwise) {
  const std::string three = "float32 3";
  EXPECT_THAT(result_of(one_node("Rsqrt", {three}), {{4, 0.25, 1}}), ElementsAre(0.5, 2, 1));
  EXPECT_THAT(result_of(one_node("IsFinite", {three}), {{NAN, -INFINITY, 3e38}}), ElementsAre(0, 0, 1));
  EXPECT_THAT(result_of(one_node("NotEqual", {three, three}), {{NAN, 1, 2}, {NAN, 1, 3}}),
              ElementsAre(1, 0, 1));
  EXPECT_THAT(result_of(one_node("ZerosLike", {three}), {{NAN, 1, 2}}), ElementsAre(0, 0, 0));
  EXPECT_THAT(result_of(one_node("AddN", {"int32 1", "int32 1", "int32 1"}), {{1}, {2}, {4}}),
              ElementsAre(7));
  EXPECT_THAT(result_of(one_node("FastGeLU", {"float32 2"}), {{1, -1}}),
              Pointwise(DoubleNear(1e-6), Reals{0.8457958, -0.1542042}));
  const Rows choices{{1, 2, 3}, {2, 2, 2}, {10, 20, 30}, {-1, -2, -3}};
  EXPECT_THAT(result_of(one_node("SelectGT", Strings(4, three)), choices), ElementsAre(-1, -2, 30));
  EXPECT_THAT(result_of(one_node("SelectLT", Strings(4, three)), choices), ElementsAre(10, -2, -3));
  EXPECT_THAT(result_of(one_node("ElemAny", {three}), {{-1, 0, 0.5}}), ElementsAre(1));
  EXPECT_THAT(result_of(one_node("ElemAny", {three}), {{-1, 0, NAN}}), ElementsAre(0));
}

TEST(AkgOperators, ComplexNumbersArePairsOfFloats) {
  const Graph joined = one_node("Complex", {"float32 2", "float32 1"});
  EXPECT_THAT(joined.output_types(), ElementsAre(TensorType{DType::complex64, {2}}));
  EXPECT_THAT(result_of(joined, {{1, 2}, {5}}), ElementsAre(1, 5, 2, 5));
  EXPECT_THAT(result_of(one_node("CReal", {"complex64 2"}), {{1, 2, 3, 4}}), ElementsAre(1, 3));
  EXPECT_THAT(result_of(one_node("CImag", {"complex64 2"}), {{1, 2, 3, 4}}), ElementsAre(2, 4));
}

TEST(AkgOperators, DialectOfOnnxOperators) {
  EXPECT_THAT(shape_of(one_node("ReduceMax", {"float32 2x3"}, "'axis': []")), ElementsAre());
  EXPECT_THAT(shape_of(one_node("ReduceMin", {"float32 2x3"}, "'axis': 1")), ElementsAre(2));
  EXPECT_THAT(shape_of(one_node("ReduceProd", {"float32 2x3"}, "'axis': [-1], 'keep_dims': true")),
              ElementsAre(2, 1));
  EXPECT_THAT(shape_of(one_node("ExpandDims", {"float32 2x3"}, "'axis': 1")), ElementsAre(2, 1, 3));
  EXPECT_THAT(shape_of(one_node("Transpose", {"float32 2x3x4"}, "'perm': [0, -1, 1]")), ElementsAre(2, 4, 3));
  EXPECT_THAT(result_of(one_node("BatchMatMul", {"float32 2x1", "float32 2x2", "float32 2"},
                                 "'transpose_a': true, 'transpose_b': true, 'pack_b': true"),
                        {{1, 10}, {1, 2, 3, 4}, {100, 200}}),
              ElementsAre(121, 243));
  // 2049 is no float16.
  EXPECT_THAT(result_of(one_node("MatMul", {"float16 1x2", "float16 2x1"}, "'dst_type': 'float32'"),
                        {{2048, 1}, {1, 1}}),
              ElementsAre(2049));
}

TEST(AkgOperators, Indexing) {
  EXPECT_THAT(result_of(one_node("Tile", {"float32 2"}, "'multiples': [2, 1]"), {{1, 2}}),
              ElementsAre(1, 2, 1, 2));
  EXPECT_THAT(result_of(one_node("Gather", {"float32 2x2", "int32 1"}, "'axis': [1]"), {counting(4), {1}}),
              ElementsAre(1, 3));
  EXPECT_THAT(result_of(one_node("GatherNd", {"float32 2x2", "int32 1x2"}), {counting(4), {1, 0}}),
              ElementsAre(2));
  EXPECT_THAT(result_of(one_node("OneHot", {"int32 2", "float32 1", "float32 1"}, "'depth': 3, 'axis': 0"),
                        {{2, -1}, {5}, {1}}),
              ElementsAre(1, 1, 1, 1, 5, 1));
  EXPECT_THAT(result_of(one_node("TensorScatterAdd", {"float32 3", "int32 3x1", "float32 3"}),
                        {{1, 2, 3}, {2, 0, 2}, {10, 20, 30}}),
              ElementsAre(21, 2, 43));
  EXPECT_THAT(result_of(one_node("UnsortedSegmentSum", {"float32 3x2", "int32 3"}, "'num_segments': 3"),
                        {counting(6), {2, 0, 2}}),
              ElementsAre(2, 3, 0, 0, 4, 6));
  const Graph sliced = one_node("StridedSlice", {"float32 3x4"},
                                "'begin': [-1, 0], 'end': [0, 0], 'strides': [1, -2], 'begin_mask': 2, "
                                "'end_mask': 2, 'shrink_axis_mask': 1");
  EXPECT_THAT(shape_of(sliced), ElementsAre(2));
  EXPECT_THAT(result_of(sliced, {counting(12)}), ElementsAre(11, 9));
}

TEST(AkgOperators, Scans) {
  const Rows x{{1, 2, 3, 4, 5}};
  EXPECT_THAT(result_of(one_node("CumSum", {"float32 5"}, "'axis': 0, 'reverse': true"), x),
              ElementsAre(15, 14, 12, 9, 5));
  EXPECT_THAT(result_of(one_node("CumProd", {"float32 5"}, "'axis': 0"), x), ElementsAre(1, 2, 6, 24, 120));
  EXPECT_THAT(
      result_of(one_node("CumProd", {"float32 5"}, "'axis': -1, 'exclusive': true, 'reverse': true"), x),
      ElementsAre(120, 60, 20, 5, 1));
}

TEST(AkgOperators, SparseMatrices) {
  // [[1, 0, 2], [0, 0, 0], [0, 3, 0]]
  const auto apply = [](std::string_view op, const Strings& more_types, const Rows& more,
                        const std::string& attributes = "") {
    Strings types{"int32 4", "int32 3"};
    Rows inputs{{0, 2, 2, 3}, {0, 2, 1}};
    types.append_range(more_types);
    inputs.append_range(more);
    return result_of(one_node(op, types, attributes + "'dense_shape': [3, 3]"), inputs);
  };
  const Reals values{1, 2, 3};
  EXPECT_THAT(apply("CSRGather", {"float32 3x3"}, {counting(9)}), ElementsAre(0, 2, 7));
  EXPECT_THAT(apply("CSRMul", {"float32 3", "float32 3x1"}, {values, {10, 20, 30}}), ElementsAre(10, 20, 90));
  EXPECT_THAT(apply("CSRDiv", {"float32 3", "float32 1x3"}, {values, {2, 4, 8}}),
              ElementsAre(0.5, 0.25, 0.75));
  EXPECT_THAT(apply("CSRReduceSum", {"float32 3"}, {values}, "'axis': -1, "), ElementsAre(3, 0, 3));
  EXPECT_THAT(apply("CSRReduceSum", {"float32 3"}, {values}, "'axis': 0, "), ElementsAre(1, 3, 2));
  EXPECT_THAT(apply("CSRMV", {"float32 3", "float32 3x1"}, {values, {1, 10, 100}}), ElementsAre(201, 0, 30));
  EXPECT_THAT(apply("CSRMM", {"float32 3", "float32 3x2"}, {values, counting(6)}),
              ElementsAre(8, 11, 0, 0, 6, 9));
}

TEST(AkgOperators, PadsAndConvolves) {
  EXPECT_THAT(result_of(one_node("PadAkg", {"float32 1x2"}, "'head': [1, 0], 'tail': [0, 1], 'pad_val': 9"),
                        {{1, 2}}),
              ElementsAre(9, 9, 9, 1, 2, 9));
  EXPECT_THAT(result_of(one_node("UnPadAkg", {"float32 2x3"}, "'tail': [0, 2]"), {counting(6)}),
              ElementsAre(0, 3));
  // Two pixels of two channels, with one column of padding on the left.
  const Graph plain = one_node("Conv2D", {"float32 1x1x2x2", "float32 1x1x2x2"},
                               "'pad_list': [1, 0, 0, 0], 'stride': [1, 1, 1, 1], 'format': 'NCHW'");
  EXPECT_THAT(result_of(plain, {{1, 2, 3, 4}, {1, 10, 100, 1000}}), ElementsAre(2100, 4321));
  const Graph blocked = one_node("Conv2D", {"float32 1x1x1x1x2", "float32 1x1x1x1x2x3"});
  EXPECT_THAT(shape_of(blocked), ElementsAre(1, 1, 1, 1, 3));
  EXPECT_THAT(result_of(blocked, {{1, 10}, counting(6)}), ElementsAre(30, 41, 52));
}

TEST(AkgOperators, Pools) {
  EXPECT_THAT(result_of(one_node("Pool2D", {"float32 1x2x2x2"},
                                 "'global': true, 'pool_type': 'max', 'data_layout': 'NHWC'"),
                        {counting(8)}),
              ElementsAre(6, 7));
  EXPECT_THAT(
      result_of(
          one_node("Pool2D", {"float32 1x1x1x2x2"},
                   "'pool_type': 'avg', 'data_layout': 'NCHWc', 'kernel_size': [1, 2], 'pad': [0, 1, 0, 0]"),
          {{2, 4, 6, 8}}),
      ElementsAre(1, 2, 4, 6));
}

TEST(Layouts, GiveStoredShapes) {
  const auto stored = [](std::string_view name, const Shape& shape, std::string_view axes = "NCHW") {
    return parse_layout(name).stored_shape(shape, axes);
  };
  EXPECT_THAT(stored("NHWC", {1, 2, 3, 4}), ElementsAre(1, 3, 4, 2));
  EXPECT_THAT(stored("NCHWc", {1, 9, 3, 4}), ElementsAre(1, 2, 3, 4, 8));
  EXPECT_THAT(stored("FRACTAL_NZ", {5, 17, 40}, "HW"), ElementsAre(5, 3, 2, 16, 16));
  EXPECT_THAT(stored("nhwc8h8w32c", {1, 33, 14, 17}), ElementsAre(1, 2, 3, 2, 8, 8, 32));
  EXPECT_THAT(stored("nchw-8h8w32c", {1, 70, 14, 8}), ElementsAre(1, 3, 2, 1, 8, 8, 32));
  EXPECT_THAT(stored("oihw8i32o4i", {40, 65, 3, 1}, "OIHW"), ElementsAre(2, 3, 3, 1, 8, 32, 4));
  EXPECT_THAT([&] { stored("OIHW", {1, 2, 3, 4}); }, refuses("does not fit the axes NCHW"));
  for (const char* name : {"", "NCHW8", "NCHW8x", "NCHW0c", "NCHH", "N C", "NCHW99999999999999999999c"})
    EXPECT_THAT([&] { parse_layout(name); }, refuses("is not a layout")) << name;
}

TEST(Layouts, PackAnAxisThatIsSplitTwice) {
  constexpr int outputs = 33;
  constexpr int inputs = 37;
  Reals filter = counting((outputs * inputs) + 1);
  filter.erase(filter.begin());
  const Reals packed = result_of(
      one_node("LayoutTransform", {"float32 33x37x1x1"}, "'src_format': 'OIHW', 'dst_format': 'oihw8i32o4i'"),
      {filter});
  const Shape stored{2, 2, 1, 1, 8, 32, 4};
  ASSERT_EQ(packed.size(), element_count(stored));
  for (int64_t at = 0; at < std::ssize(packed); ++at) {
    const Ints c = coordinates_of(at, stored);
    const int64_t o = (c[0] * 32) + c[5];
    const int64_t i = (c[1] * 32) + (c[4] * 4) + c[6];
    ASSERT_EQ(packed[at], o < outputs && i < inputs ? filter[(o * inputs) + i] : 0) << at;
  }
  const Graph unpacking =
      one_node("TransData", {"float32 " + shape_text(stored)},
               "'src_format': 'oihw8i32o4i', 'dst_format': 'DefaultFormat'", "'shape': [33, 37, 1, 1]");
  EXPECT_EQ(result_of(unpacking, {packed}), filter);
}

TEST(AkgOperators, DrawnCasesRunOnOnnxRuntime) {
  Backend unoptimised(BackendSpec::parse("onnxruntime:opt=none"));
  for (const Operator& op : all_operators()) {
    if (op.is_standard()) continue;
    int passes = 0;
    for (uint64_t index = 0; index < 25; ++index) {
      const Case subject = Generator({.operators = {op.name}, .mean_elements = 1024}).at(1, index);
      const Result result = check(subject, unoptimised, {.input_sets = 2});
      // ONNX Runtime leaves uneven padding out of an average, which is in docs/onnxruntime-defects.md.
      if (result.fails() && result.description.contains("pool_type=avg")) continue;
      EXPECT_FALSE(result.fails()) << subject.name << ' ' << result.description << ": " << result.reason;
      passes += result.verdict == Verdict::pass ? 1 : 0;
    }
    EXPECT_GE(passes, 5) << op.name;
  }
}

}  // namespace
}  // namespace opsmith
