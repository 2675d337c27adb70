#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <fstream>

#include "graph/choices.h"
#include "graph/errors.h"
#include "numerics/elementwise.h"
#include "numerics/leaf.h"
#include "numerics/movement.h"
#include "numerics/products.h"
#include "numerics/sums.h"

namespace opsmith {
namespace {

/// Moves `lazy` in some way, and its `elements` likewise, one at a time.
void move_at_random(Lazy& lazy, Ints& elements, Choices& choices) {
  const Shape from = lazy->shape();
  const Ints strides = strides_of(from);
  const auto axis = static_cast<int64_t>(choices.below(from.size()));
  Ints permutation = first_integers(std::ssize(from));
  Ints sources;  // Along the axis; -1 is padding.
  switch (choices.below(4)) {
    case 0:
      choices.shuffle(permutation);
      lazy = transposed(lazy, permutation);
      sources = first_integers(from[axis]);
      break;
    case 1: {
      const int64_t before = choices.between(from[axis] > 1 ? -1 : 0, 3);
      lazy = padded(lazy, axis, before, 2, scalar(DType::int64, -1));
      for (int64_t i = -before; i < from[axis] + 2; ++i) sources.push_back(i >= 0 && i < from[axis] ? i : -1);
      break;
    }
    case 2:
      for (int64_t i = choices.between(1, 20); i > 0; --i)
        sources.push_back(choices.between(0, from[axis] - 1));
      lazy = taken(lazy, axis, exactly(Tensor::of_integers({DType::int64, {std::ssize(sources)}}, sources)));
      break;
    default: {
      for (int64_t i = from[axis] - 1; i >= 0; i -= 2) sources.push_back(i);
      Shape shape = from;
      Ints backward = strides;
      shape[axis] = std::ssize(sources);
      backward[axis] *= -2;
      lazy = view(lazy, shape, backward, (from[axis] - 1) * strides[axis]);
    }
  }
  Ints moved;
  for (int64_t i = 0; i < lazy->size(); ++i) {
    int64_t position = 0;
    bool is_padding = false;
    for (size_t k = 0; const int64_t coordinate : coordinates_of(i, lazy->shape())) {
      const int64_t along = permutation[k++];
      is_padding = is_padding || (along == axis && sources[coordinate] < 0);
      position += (along == axis ? sources[coordinate] : coordinate) * strides[along];
    }
    moved.push_back(is_padding ? -1 : elements[position]);
  }
  elements = moved;
}

RC_GTEST_PROP(Movement, AnyChainAgreesWithMovingElementsOneByOne, (uint64_t seed)) {
  Choices choices(seed);
  const Shape shape{choices.between(1, 9), choices.between(1, 20), choices.between(1, 20)};
  Ints elements = first_integers(element_count(shape));
  Lazy lazy = exactly(Tensor::of_integers({DType::int64, shape}, elements));
  for (int step = 0; step < 4; ++step) {
    move_at_random(lazy, elements, choices);
    if (choices.chance(0.3)) lazy = reshaped(lazy, {lazy->shape()[2], lazy->shape()[0], lazy->shape()[1]});
  }
  Ints read;
  for (int64_t i = 0; i < lazy->size(); ++i)
    read.push_back(static_cast<int64_t>(lazy->store().integer(i).low));
  RC_ASSERT(read == elements);
}

Lazy counted(const Lazy& x, int64_t& computed) {
  return map(x->dtype(), {x}, [&computed](Intervals& out, TileOperands in) {
    computed += out.size();
    out.copy(0, *in[0], 0, out.size());
  });
}

TEST(Lazy, ASharedOperandIsComputedOnce) {
  int64_t computed = 0;
  Lazy x = counted(broadcast(scalar(DType::float32, 1), {200000}), computed);
  for (int depth = 0; depth < 20; ++depth) x = maximum(x, absolute(x));
  EXPECT_EQ(reduce_sum(x, {0}, portable_profile())->store().real(0).low, 200000);
  EXPECT_EQ(computed, 200000);
}

TEST(Lazy, ReadingThroughTwoViewsDoesNotDoubleWithDepth) {
  int64_t computed = 0;
  Lazy x = counted(broadcast(scalar(DType::float32, 1), {64, 64}), computed);
  for (int depth = 0; depth < 40; ++depth) x = maximum(x, transposed(x, {1, 0}));
  EXPECT_EQ(x->store().real(5).low, 1);
  EXPECT_LE(computed, 3 * 64 * 64);
}

Profile profile_from(const std::string& text) {
  const std::string path = testing::TempDir() + testing::UnitTest::GetInstance()->current_test_info()->name();
  std::ofstream(path) << text;
  return load_profile(path);
}

TEST(Profile, AUsersOwnExtendsABuiltInOne) {
  const Profile own =
      profile_from(R"({"extends": "portable", "finite_only": true, "budgets": {"exp": {"ulp": 9}}})");
  EXPECT_TRUE(own.finite_only && own.reassociates);
  EXPECT_EQ(own.budget("exp").ulp, 9);
  EXPECT_EQ(own.budget("tanh").ulp, portable_profile().budget("tanh").ulp);
}

TEST(Profile, MisspellingsAreRefused) {
  const auto suggests = [](const char* name) {
    return testing::ThrowsMessage<InvalidInput>(testing::HasSubstr(name));
  };
  EXPECT_THAT([] { profile_from(R"({"reassociate": true})"); }, suggests("did you mean reassociates?"));
  EXPECT_THAT([] { profile_from(R"({"budgets": {"sigmod": {"ulp": 9}}})"); },
              suggests("did you mean sigmoid?"));
}

TEST(Sums, OfFewTermsToALargeResultAreTakenByTiles) {
  constexpr int64_t width = 300'000;
  const Tensor x({DType::float32, {2, width, 3}});
  for (int64_t i = 0; i < x.size(); ++i) x.set_real(i, static_cast<double>(i % 1009));
  const Lazy sums = reduce_sum(exactly(x), {0, 2}, portable_profile());
  ASSERT_EQ(sums->shape(), Shape({1, width, 1}));
  for (const int64_t place : {int64_t{0}, int64_t{336}, width - 1}) {
    double expected = 0;
    for (int64_t k = 0; k < 6; ++k) expected += x.real((((k / 3 * width) + place) * 3) + (k % 3));
    const Interval sum = sums->read(opsmith::Run{place, 1})->real(0);
    EXPECT_EQ(std::pair(sum.low, sum.high), std::pair(expected, expected));
  }
}

TEST(Products, OfIntegersAreExactUnlessTheyMayOverflow) {
  const auto dot = [](DType dtype, const Ints& a, const Ints& b) {
    const IntegerRange range = matrix_product(exactly(Tensor::of_integers({dtype, {1, std::ssize(a)}}, a)),
                                              exactly(Tensor::of_integers({dtype, {std::ssize(b), 1}}, b)),
                                              portable_profile(), Zeros::multiplied)
                                   ->store()
                                   .integer(0);
    return std::pair(static_cast<int64_t>(range.low), static_cast<int64_t>(range.high));
  };
  EXPECT_THAT(dot(DType::int32, {255, -128, 3}, {255, 127, -1}), testing::Pair(48766, 48766));
  EXPECT_THAT(dot(DType::int64, {int64_t{1} << 40, 1}, {3, -1}), testing::Pair(3298534883327, 3298534883327));
  EXPECT_THAT(dot(DType::int32, {30000, 30000, 30000}, {30000, 30000, 30000}),
              testing::Pair(INT32_MIN, INT32_MAX));
  EXPECT_THAT(dot(DType::uint32, {65536, 1}, {65536, 7}), testing::Pair(7, 7));
}

}  // namespace
}  // namespace opsmith
