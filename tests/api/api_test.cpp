#include <gmock/gmock.h>
#include <gtest/gtest-spi.h>
#include <gtest/gtest.h>
#include <opsmith/opsmith.h>

#include <fstream>
#include <thread>

namespace opsmith {
namespace {

using testing::HasSubstr;

std::string children_of_this_thread() {
  std::string children;
  std::getline(std::ifstream("/proc/thread-self/children"), children);
  return children;
}

TEST(CheckOperator, KeepsWhatIsGiven) {
  const Outcome outcome = check_operator(
      "reduce_sum",
      {.shapes = {{4, 5}}, .dtypes = {"f32"}, .attributes = {{"axes", {1}}, {"keepdims", false}}});
  EXPECT_TRUE(outcome);
  ASSERT_EQ(outcome.cases.size(), 10);
  EXPECT_THAT(outcome.cases[3].graph,
              testing::AllOf(HasSubstr("ReduceSum(float32[4, 5]"), HasSubstr("keepdims=0")));
  EXPECT_THAT(
      outcome.cases[3].replay,
      testing::EndsWith("fuzz reduce_sum --shape 4x5 --dtype float32 --attr 'axes=[1]' --attr keepdims=0 "
                        "--seed 0 --case 3"));
}

TEST(CheckOperator, ExpectTruePrintsWhy) {
  const Outcome outcome = check_operator(
      "neg", {.shapes = {{7}}, .dtypes = {"int32"}, .backend = FAULTY_BACKEND ",fault=corrupt"});
  EXPECT_FALSE(outcome);
  EXPECT_EQ(outcome.cases.at(0).verdict, "wrong");
  EXPECT_NONFATAL_FAILURE(EXPECT_TRUE(outcome), "y[6] is ");
  EXPECT_NONFATAL_FAILURE(EXPECT_TRUE(outcome), "fault=corrupt");
}

TEST(CheckOperator, DoesNotPassWhenNothingWasChecked) {
  const auto summary = [](const Outcome& outcome) { return outcome ? "passed" : outcome.summary; };
  EXPECT_THAT(summary(check_operator("add", {.shapes = {{2}, {3}}})), HasSubstr("do not broadcast"));
  EXPECT_THAT(summary(check_operator("reduce_summ")), HasSubstr("did you mean"));
  EXPECT_THAT(summary(check_operator("add", {.backend = "onnxruntime:lib=/no/such.so"})),
              HasSubstr("such.so"));
  EXPECT_THAT(summary(check_operator("add", {.cases = 0})), HasSubstr("at least one case"));
  EXPECT_THAT(summary(check_operator("sin", {.shapes = {{3}}, .dtypes = {"bfloat16"}, .opset = 22})),
              HasSubstr("10 unsupported, so nothing was checked"));
}

TEST(CheckOperator, AThreadKeepsOneWorker) {
  if (!std::ifstream("/proc/thread-self/children")) GTEST_SKIP() << "this kernel does not list children";
  std::thread([] {
    EXPECT_TRUE(check_operator("add", {.dtypes = {"float32"}, .cases = 2}));
    const std::string worker = children_of_this_thread();
    EXPECT_THAT(worker, testing::MatchesRegex("[0-9]+ "));
    EXPECT_TRUE(check_operator("mul", {.dtypes = {"int32"}, .cases = 2}));
    EXPECT_EQ(children_of_this_thread(), worker);
  }).join();
}

}  // namespace
}  // namespace opsmith
