#include "triage/groups.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ops/builder.h"

namespace opsmith {
namespace {

Result failure(const std::string& reason, const std::string& op = "Neg", DType dtype = DType::float32,
               const std::string& tensor = "x") {
  GraphBuilder builder;
  builder.output(builder.apply(op, {builder.input(tensor, {dtype, {3}})}));
  return {.name = "case",
          .verdict = Verdict::error,
          .reason = reason,
          .ops = {op},
          .evidence = std::make_shared<Evidence>(Model{std::move(builder).finish()})};
}

TEST(Cause, IgnoresNumbersAndNames) {
  EXPECT_EQ(
      cause_of(failure("node 'first one' can't take left of {2,3} at 0x7f12, -1.5e-3\nlog", "Neg",
                       DType::float32, "left")),
      cause_of(failure("node 'other' can't take right of {} at 0xab34, 7", "Neg", DType::float32, "right")));
}

TEST(Cause, TellsVerdictsOperatorsTypesAndWordsApart) {
  const std::string cause = cause_of(failure("it can't broadcast, it's bad"));
  EXPECT_NE(cause, cause_of(failure("it can't allocate, it's bad")));
  EXPECT_NE(cause, cause_of(failure("it can't broadcast, it's bad", "Abs")));
  EXPECT_NE(cause, cause_of(failure("it can't broadcast, it's bad", "Neg", DType::float16)));
  Result crash = failure("it can't broadcast, it's bad");
  crash.verdict = Verdict::crash;
  EXPECT_NE(cause, cause_of(crash));
}

TEST(Groups, KeepTheSmallestCaseWhateverTheOrder) {
  for (const std::vector<int>& order : {std::vector{10, 9, 3}, {3, 9, 10}, {9, 3, 10}}) {
    Groups groups(10);
    for (double seconds = 1; const int number : order) {
      Result result = failure("bad");
      result.name = "Neg#" + std::to_string(number);
      result.elements = number == 3 ? 100 : 6;
      groups.add(result, seconds++);
    }
    const Group group = groups.sorted().at(0);
    EXPECT_EQ(group.example.name, "Neg#9");
    EXPECT_EQ(group.example.evidence, nullptr);
    EXPECT_EQ(group.count, 3);
    EXPECT_EQ(group.first_seen_seconds, 1);
    EXPECT_THAT(group.id, testing::MatchesRegex("error-Neg-[0-9a-f]{8}"));
  }
}

TEST(Groups, StayBoundedAndLoseNoCount) {
  Groups groups(2);
  for (const char* reason : {"one", "two", "three", "four", "five", "one"}) groups.add(failure(reason), 0);
  const std::vector<Group> sorted = groups.sorted();
  ASSERT_EQ(sorted.size(), 3);
  EXPECT_EQ(sorted[0].id, "error-others");
  EXPECT_EQ(sorted[0].count, 3);
  EXPECT_EQ(sorted[1].count, 2);
}

}  // namespace
}  // namespace opsmith
