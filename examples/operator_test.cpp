// Checks a backend's operators from your own GoogleTest program. Link it with opsmith::opsmith.

#include <gtest/gtest.h>
#include <opsmith/opsmith.h>

namespace {

using opsmith::check_operator;

// On a failure, EXPECT_TRUE prints the wrong element, the values allowed, and a command that replays it.
TEST(Example, AddsTwoMatrices) {
  EXPECT_TRUE(check_operator("add", {.shapes = {{67, 147}, {67, 147}}, .dtypes = {"float32"}}));
}

TEST(Example, TransposesWithoutOptimisation) {
  EXPECT_TRUE(check_operator("transpose", {.shapes = {{2, 3, 5}},
                                           .dtypes = {"int32"},
                                           .attributes = {{"perm", {0, 2, 1}}},
                                           .backend = "onnxruntime:opt=none"}));
}

// Whatever is left out is drawn from the seed: here the shapes.
TEST(Example, MultipliesAnyShapes) {
  const opsmith::Outcome outcome = check_operator("mul", {.dtypes = {"float64"}, .seed = 7, .cases = 25});
  for (const opsmith::CaseOutcome& each : outcome.cases) EXPECT_EQ(each.verdict, "pass") << each.replay;
  EXPECT_TRUE(outcome);
}

}  // namespace
