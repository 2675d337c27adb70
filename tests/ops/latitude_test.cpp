// What a correct compiler may give, although a first reading of the specification would not allow it.

#include <numbers>

#include "numerics/leaf.h"
#include "oracle/inputs.h"
#include "oracle/oracle.h"
#include "tests/ops/answers.h"

namespace opsmith {
namespace {

using testing::ElementsAre;

Tensor halves(Shape shape, const Reals& values) { return floats(std::move(shape), values, DType::float16); }

bool allows(GraphBuilder builder, ValueId result, const Tensor& got) {
  builder.output(result);
  return !Oracle(std::move(builder).finish(), portable_profile()).judge({}, std::vector{got}).mismatch;
}

TEST(Latitude, AnObservedHalfZeroMayHaveBeenATinyFloat) {
  EXPECT_TRUE(observed(halves({1}, {0}), portable_profile())->store().real(0).contains(-2e-8));
  EXPECT_THAT(observed(floats({1}, {0}), portable_profile())->store().real(0), Is(0));
}

TEST(Latitude, AScaleFoldedIntoHalfWeightsRoundsEachOfThem) {
  GraphBuilder builder;
  const ValueId product =
      builder.apply("MatMul", {builder.constant(halves({4}, {-0.92626953, 2.3457031, 2, -1.3076172})),
                               builder.constant(halves({4}, {2, 2.3144531, -0.19433594, 2.4570312}))});
  const ValueId scaled = builder.apply("Mul", {product, builder.constant(halves({}, {1.75}))});
  EXPECT_TRUE(allows(builder, scaled, halves({}, {-0.04397583})));
  EXPECT_FALSE(allows(builder, scaled, halves({}, {-0.1})));
}

TEST(Latitude, OnlyRequantisationMayBeOffByOne) {
  GraphBuilder builder;
  const ValueId scale = builder.constant(floats({}, {0.5}));
  const auto byte = [](int64_t value) { return ints({1}, {value}, DType::uint8); };
  const ValueId fresh = builder.apply("QuantizeLinear", {builder.constant(floats({1}, {5})), scale});
  const ValueId again =
      builder.apply("QuantizeLinear", {builder.apply("DequantizeLinear", {fresh, scale}), scale});
  EXPECT_FALSE(allows(builder, fresh, byte(11)));
  EXPECT_TRUE(allows(builder, again, byte(11)));
  EXPECT_FALSE(allows(builder, again, byte(12)));
}

TEST(Latitude, SoftplusMayFollowItsFunctionBody) {
  const std::vector<Interval> y = reals({"Softplus", {floats({3}, {-20, 1, 100})}});
  EXPECT_TRUE(y[0].contains(0));
  EXPECT_THAT(y[1], Near(std::log1p(std::numbers::e), 2e-6));
  EXPECT_TRUE(y[2].contains(100) && y[2].contains(infinity));
}

TEST(Latitude, HardmaxOfNanNeedHaveNoMaximum) {
  EXPECT_THAT(reals({"Hardmax", {floats({2, 1}, {not_a_number, 3})}}), ElementsAre(Spans(0, 1), Is(1)));
}

TEST(Latitude, GridSampleRoundsItsCoordinatesAndItsWeights) {
  const Attributes cubic = {{"mode", "cubic"}, {"padding_mode", "border"}};
  EXPECT_TRUE(reals({"GridSample",
                     {floats({1, 1, 2, 1}, {0.5, 1.25}), floats({1, 1, 1, 2}, {7.7259107, 1.5})},
                     cubic})[0]
                  .contains(1.2500002384));
  Reals column(274);
  for (size_t i = 0; i < column.size(); i += 2) column[i] = 1;
  const Interval far = reals({"GridSample",
                              {floats({1, 1, 274, 1}, column), floats({1, 1, 1, 2}, {0, 65504})},
                              {{"padding_mode", "reflection"}}})[0];
  EXPECT_TRUE(far.contains(0) && far.contains(1));
}

TEST(Latitude, TheCeilingOfAWideValueIsRoundedAfterwards) {
  GraphBuilder builder;
  const ValueId sum =
      builder.apply("Add", {builder.constant(halves({1}, {4096})), builder.constant(halves({1}, {5.5}))});
  const ValueId ceiling = builder.apply("Ceil", {sum});
  EXPECT_TRUE(allows(builder, ceiling, halves({1}, {4104})));
  EXPECT_FALSE(allows(builder, ceiling, halves({1}, {4112})));
}

TEST(Latitude, ADefaultInFloat64MayBeTheDecimalOfTheText) {
  const Tensor half = Tensor::filled({DType::float64, {1}}, 0.5);
  const Interval by_default = reals({"HardSigmoid", {half}}).at(0);
  EXPECT_TRUE(by_default.contains(0.6));
  EXPECT_TRUE(by_default.contains((0.5 * 0.2F) + 0.5));
  EXPECT_FALSE(reals({"HardSigmoid", {half}, {{"alpha", double{0.2F}}}}).at(0).contains(0.6));
}

TEST(Latitude, ARegionNeedsAnImageToLieIn) {
  const Tensor no_images({DType::float32, {0, 1, 1, 1}});
  EXPECT_THROW(reals({"RoiAlign", {no_images, floats({1, 4}, {0, 0, 1, 1}), Tensor({DType::int64, {1}})}}),
               InvalidInput);
}

TEST(Latitude, SamePaddingThatWouldBeNegativeHasNoReference) {
  const Tensor image = floats({1, 1, 5}, {1, 2, 3, 4, 5});
  const Tensor one = floats({1, 1, 1}, {1});
  for (const char* mode : {"SAME_UPPER", "SAME_LOWER"}) {
    const auto window = [&](int64_t stride) {
      return Attributes{{"kernel_shape", Ints{1}}, {"strides", Ints{stride}}, {"auto_pad", mode}};
    };
    EXPECT_THAT(reals({"MaxPool", {image}, window(2)}), ElementsAre(Is(1), Is(3), Is(5)));
    // This leaves two elements over, at either end.
    for (const char* op : {"MaxPool", "AveragePool", "LpPool"})
      EXPECT_THROW(reals({op, {floats({1, 1, 3}, {1, 2, 3})}, window(3)}), NoReference) << op;
    // This leaves one, which SAME_UPPER takes from the end on any reading.
    if (mode == std::string_view("SAME_UPPER")) {
      EXPECT_THAT(reals({"Conv", {image, one}, window(3)}), testing::SizeIs(2));
      EXPECT_THAT(reals({"MaxPool", {image}, window(3)}), ElementsAre(Is(1), Is(4)));
    } else {
      EXPECT_THROW(reals({"Conv", {image, one}, window(3)}), NoReference);
    }
    EXPECT_EQ(reals({"ConvTranspose", {image, one}, window(1)}).size(), 5);
    EXPECT_THROW(reals({"ConvTranspose", {image, one}, window(2)}), NoReference);
  }
}

TEST(Latitude, LinearResizeMayClampItsCoordinateAndShareTheLastPixelsWeight) {
  const auto stretched = [](const Reals& pixels, const char* transformation) {
    return reals({"Resize",
                  {floats({std::ssize(pixels)}, pixels), floats({0}, {}), floats({1}, {3})},
                  {{"mode", "linear"}, {"coordinate_transformation_mode", transformation}}});
  };
  const std::vector<Interval> beside_nan = stretched({1, not_a_number, 3, 4, 5}, "half_pixel");
  EXPECT_TRUE(beside_nan.front().may_be_nan && beside_nan.front().contains(1));
  EXPECT_THAT(beside_nan.back(), Near(5, 1e-4));
  const Interval copy = stretched({3.8866875171661377}, "align_corners")[0];
  EXPECT_TRUE(copy.contains(3.886687755584717));
  EXPECT_THAT(copy, Near(3.8866875, 1e-5));
}

TEST(Latitude, CubicResizeMayOverflowAlongEitherAxisFirst) {
  EXPECT_TRUE(reals({"Resize",
                     {floats({4, 1}, {3.4e38, 1.25, 1, 1}), floats({0}, {}), floats({2}, {0.25, 2})},
                     {{"mode", "cubic"}}})[0]
                  .contains(-infinity));
}

TEST(Latitude, AffineGridMayStepInHalfPrecision) {
  // The function body gives 8 * half(2 / 18) + half(-1 + 1 / 18) for a centre at -1 / 18.
  const std::vector<Interval> grid =
      reals({"AffineGrid", {halves({1, 2, 3}, {1, 0, 0, 0, 1, 0}), ints({4}, {1, 1, 1, 18})}});
  EXPECT_TRUE(grid[16].contains(-0.0556640625));
  EXPECT_THAT(grid[16], Near(-1.0 / 18, 4e-3));
}

TEST(GridSample, GivesTheBorderHoweverFarOutThePointIs) {
  EXPECT_THAT(reals({"GridSample",
                     {floats({1, 1, 1, 4}, {2, 1, 1.75, 0.75}), floats({1, 1, 1, 2}, {8388609, 0.5})},
                     {{"padding_mode", "border"}}}),
              ElementsAre(Near(0.75, 1e-5)));
}

TEST(GridSample, ReflectsEveryPointOntoASinglePixel) {
  for (const char* mode : {"linear", "cubic"}) {
    EXPECT_THAT(reals({"GridSample",
                       {floats({1, 2, 1, 1}, {0.5, 2}), floats({1, 1, 1, 2}, {0.75, 1.5})},
                       {{"mode", mode}, {"padding_mode", "reflection"}, {"align_corners", 1}}}),
                ElementsAre(Near(0.5, 1e-5), Near(2, 1e-5)));
  }
}

TEST(Bounds, TooLargeToHoldAreRefusedBeforeMemoryRunsOut) {
  const Lazy huge = answer({"Expand", {floats({1}, {1}), ints({2}, {1 << 20, 1 << 19})}});
  EXPECT_THROW(huge->store(), NoReference);
}

TEST(Domains, WhatMeetsTheLowestFloatIsAMask) {
  GraphBuilder builder;
  const ValueId mask = builder.input("mask", {DType::int64, {4}});
  const ValueId hidden =
      builder.apply("Sub", {builder.constant(floats({}, {1})), builder.apply("Cast", {mask}, {{"to", 1}})});
  builder.apply("Mul", {hidden, builder.constant(floats({}, {-3.4028234e38}))});
  const Domain domain = domains_of(builder.graph())[mask];
  EXPECT_EQ(std::tuple(domain.low, domain.high, domain.binding), std::tuple(0, 1, true));
}

TEST(Scatter, MultipliesUpdatesThatMeet) {
  EXPECT_THAT(reals({"ScatterElements",
                     {floats({2}, {2, 5}), ints({2}, {0, 0}), floats({2}, {4, 0.5})},
                     {{"reduction", "mul"}}}),
              ElementsAre(Near(4, 1e-5), Is(5)));
}

}  // namespace
}  // namespace opsmith
