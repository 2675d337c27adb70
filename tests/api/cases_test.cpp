#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <opsmith/rapidcheck.h>

#include <algorithm>

namespace opsmith {
namespace {

bool has_relu(const TestCase& drawn) { return std::ranges::count(drawn.operators(), "Relu") > 0; }

TEST(Cases, ShrinkToTheSmallestThatBreaksAProperty) {
  const rc::Shrinkable<TestCase> drawn = cases({.operators = {"relu"}, .nodes = 8})(rc::Random(), 100);
  ASSERT_EQ(drawn.value().operators().size(), 8);
  const TestCase smallest = rc::shrinkable::findLocalMin(drawn, has_relu).first;
  EXPECT_THAT(smallest.operators(), testing::ElementsAre("Relu"));
  EXPECT_EQ(smallest.inputs().at(0).dtype, "float32");
  EXPECT_THAT(smallest.inputs().at(0).shape, testing::ElementsAre(1));
}

TEST(Cases, JudgeOutputsThatTheCallerComputed) {
  const TestCase drawn = TestCase::draw({.operators = {"identity"}, .dtype = "int32"}, 3);
  std::vector<TensorData> outputs = drawn.inputs();
  EXPECT_EQ(drawn.verify(outputs).verdict, "pass");
  outputs.at(0).bytes.at(0) ^= std::byte{1};
  EXPECT_EQ(drawn.verify(outputs).verdict, "wrong");
  EXPECT_EQ(drawn.check().verdict, "pass");
  EXPECT_EQ(drawn.check(FAULTY_BACKEND ",fault=corrupt").verdict, "wrong");
}

}  // namespace
}  // namespace opsmith
