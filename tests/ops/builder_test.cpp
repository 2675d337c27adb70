#include "ops/builder.h"

#include "tests/ops/answers.h"

namespace opsmith {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

auto Refuses(const std::string& rule) { return testing::ThrowsMessage<InvalidInput>(HasSubstr(rule)); }

TEST(Registry, FindsNamesAsPeopleSpellThem) {
  EXPECT_EQ(operator_named("reduce_sum").name, "ReduceSum");
  EXPECT_EQ(operator_named("RealDiv").name, "Div");
  EXPECT_EQ(operator_named("reshape.reshape").name, "Reshape");
  EXPECT_THAT([] { operator_named("matmull"); }, Refuses("did you mean MatMul?"));
}

TEST(Builder, SaysWhichRuleIsBroken) {
  GraphBuilder builder;
  const ValueId a = builder.input("a", {DType::float32, {2, 3}});
  const ValueId b = builder.input("b", {DType::float32, {4}});
  const ValueId c = builder.input("c", {DType::int32, {3}});
  EXPECT_THAT([&] { builder.apply("Add", {a, b}); }, Refuses("Add: shapes [2, 3] and [4] do not broadcast"));
  EXPECT_THAT([&] { builder.apply("Add", {a, c}); }, Refuses("'B' must be float32"));
  EXPECT_THAT([&] { builder.apply("Add", {a}); }, Refuses("operand 'B' is missing"));
  EXPECT_THAT([&] { builder.apply("Exp", {c}); }, Refuses("cannot be int32"));
  EXPECT_THAT([&] { builder.apply("Transpose", {a}, {{"prem", Ints{1, 0}}}); },
              Refuses("did you mean perm?"));
}

TEST(Builder, GivesAxesInTheFormOfEachOpset) {
  for (const auto& [opset, operands] : {std::pair{13, 1U}, {18, 2U}}) {
    GraphBuilder builder(opset);
    const ValueId y =
        builder.apply("ReduceMax", {builder.input("x", {DType::float32, {2, 3}})}, {{"axis", int64_t{-1}}});
    EXPECT_EQ(builder.type(y).shape, (Shape{2, 1}));
    EXPECT_EQ(builder.graph().nodes[0].operands.size(), operands);
  }
}

TEST(Builder, FoldsShapeArithmeticWithoutTheData) {
  GraphBuilder builder;
  const ValueId x = builder.input("x", {DType::float32, {6, 4}});
  const ValueId rows =
      builder.apply("Gather", {builder.apply("Shape", {x}), builder.constant(ints({1}, {0}))});
  const ValueId half = builder.apply("Div", {rows, builder.constant(ints({1}, {2}))});
  const ValueId shape =
      builder.apply("Concat", {half, builder.constant(ints({1}, {-1}))}, {{"axis", int64_t{0}}});
  EXPECT_EQ(builder.type(builder.apply("Reshape", {x, shape})).shape, (Shape{3, 8}));
  EXPECT_FALSE(builder.graph().values[x].contents);
}

TEST(Builder, FixesAnInputThatAShapeDependsOn) {
  GraphBuilder builder;
  const ValueId x = builder.input("x", {DType::float32, {6}});
  const ValueId known = builder.input("known", {DType::int64, {2}}, ints({2}, {2, 3}));
  EXPECT_EQ(builder.type(builder.apply("Reshape", {x, known})).shape, (Shape{2, 3}));
  EXPECT_EQ(builder.graph().values[known].contents, ints({2}, {2, 3}));
  EXPECT_THROW(builder.apply("Reshape", {x, builder.input("unknown", {DType::int64, {2}})}), NoReference);
}

TEST(Arithmetic, IntegersAreExactAndOverflowAsSpecified) {
  constexpr int64_t beyond_doubles = (int64_t{1} << 53) + 1;
  EXPECT_THAT(integers({"Add", {ints({2}, {beyond_doubles, INT64_MAX}), ints({}, {2})}}),
              ElementsAre(Is(beyond_doubles + 2), Spans(INT64_MIN, INT64_MAX)));
  EXPECT_THAT(integers({"Sub", {ints({}, {1}, DType::uint8), ints({}, {2}, DType::uint8)}}),
              ElementsAre(Is(255)));
  EXPECT_THAT(integers({"Mul", {ints({}, {-1}, DType::uint64), ints({}, {-1}, DType::uint64)}}),
              ElementsAre(Is(1)));
  EXPECT_THAT(integers({"Div", {ints({}, {-7}), ints({}, {2})}}), ElementsAre(Is(-3)));
  EXPECT_THAT(integers({"Mod", {ints({3}, {-7, 7, INT64_MIN}), ints({3}, {2, -2, -1})}}),
              ElementsAre(Is(1), Is(-1), Is(0)));
}

TEST(Arithmetic, NanPropagatesThroughSumsButIsOpenInMaxima) {
  const Tensor a = floats({2}, {not_a_number, infinity});
  EXPECT_THAT(reals({"Add", {a, floats({}, {-infinity})}}), ElementsAre(MustBeNan(), MustBeNan()));
  const Interval larger = reals({"Max", {a, floats({}, {3})}})[0];
  EXPECT_TRUE(larger.contains(3) && larger.contains(not_a_number) && !larger.contains(4));
  EXPECT_THAT(reals({"Less", {floats({}, {3}), a}}), ElementsAre(Is(0), Is(1)));
}

}  // namespace
}  // namespace opsmith
