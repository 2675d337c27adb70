#include "triage/groups.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ops/builder.h"
#include "triage/kinship.h"

namespace opsmith {
namespace {

Result failure(const std::string& reason, const std::string& op = "Neg", const std::string& tensor = "x") {
  GraphBuilder builder;
  builder.output(builder.apply(op, {builder.input(tensor, {DType::float32, {3}})}));
  return {.name = "case",
          .verdict = Verdict::error,
          .reason = reason,
          .ops = {op},
          .evidence = std::make_shared<Evidence>(Model{std::move(builder).finish()})};
}

Cause wrong(Strings ops, Strings triggers, Strings dtypes = {"float32"}, std::string pass = {}) {
  return {.ops = std::move(ops),
          .dtypes = std::move(dtypes),
          .triggers = std::move(triggers),
          .pass = std::move(pass)};
}

Cause erring(std::string manner, Cause cause) {
  cause.manner = std::move(manner);
  return cause;
}

Cause crashing(Cause cause) {
  cause.verdict = Verdict::crash;
  return cause;
}

TEST(Cause, IgnoresNumbersAndNames) {
  EXPECT_EQ(
      cause_of(failure("node 'first one' can't take left of {2,3} at 0x7f12, -1.5e-3\nlog", "Neg", "left")),
      cause_of(failure("node 'other' can't take right of {} at 0xab34, 7", "Neg", "right")));
}

TEST(Cause, TellsErrorsApartByTheirWordsAndOperators) {
  const Cause cause = cause_of(failure("it can't broadcast"));
  EXPECT_TRUE(explains(cause, cause));
  EXPECT_FALSE(explains(cause, cause_of(failure("it can't allocate"))));
  EXPECT_FALSE(explains(cause, cause_of(failure("it can't broadcast", "Shape"))));
}

TEST(Cause, ExplainsWhatNeedsMoreButNotWhatNeedsLess) {
  EXPECT_TRUE(explains(wrong({"Erf"}, {"NaN"}), wrong({"Erf"}, {"NaN", "long axis"})));
  EXPECT_FALSE(explains(wrong({"Erf"}, {"NaN"}), wrong({"Erf"}, {})));
  EXPECT_FALSE(explains(wrong({"Erf"}, {"NaN"}), wrong({"Erf"}, {"large value"})));
  EXPECT_FALSE(explains(wrong({"Erf"}, {"NaN"}), wrong({"Tanh"}, {"NaN"})));
  EXPECT_FALSE(explains(wrong({"Erf"}, {}, {"float64"}), wrong({"Erf"}, {})));
  EXPECT_FALSE(resembles(wrong({"Einsum"}, {}), wrong({"Einsum"}, {"empty"})));
}

TEST(Cause, AKnownOneTakesOtherNeighboursButNoOtherValueOrPlainerType) {
  EXPECT_TRUE(accounts_for(wrong({"Expand", "Neg"}, {"empty"}, {"float32"}, "Pass"),
                           wrong({"Abs", "Expand"}, {"empty"}, {"float32"}, "Pass")));
  EXPECT_FALSE(accounts_for(wrong({"Erf"}, {"NaN"}), wrong({"Erf"}, {"long axis"})));
  EXPECT_FALSE(accounts_for(wrong({"Clip"}, {"large value"}, {"int64"}), wrong({"Clip"}, {"large value"})));
}

TEST(Cause, SaysInWhatMannerAValueIsWrong) {
  const auto manner = [](std::string got, std::string allowed) {
    return manner_of({.mismatch = Mismatch{.got = std::move(got), .allowed = std::move(allowed)}});
  };
  EXPECT_EQ(manner("1.4999", "[1.5, 1.50001]"), "slight");
  EXPECT_EQ(manner("1009", "1000"), "gross");
  EXPECT_EQ(manner("1", "NaN"), "gross");
  EXPECT_EQ(manner("1e-30", "0"), "gross");
  EXPECT_EQ(manner("NaN", "[0, 1]"), "NaN");
  EXPECT_EQ(manner_of(failure("bad")), "");
}

TEST(Cause, AKnownOneWithNoTriggerTakesNoGrosserFaultAndNoneThatNeedsNan) {
  const Cause imprecise = erring("slight", wrong({"Sin"}, {}, {"float64"}));
  EXPECT_TRUE(accounts_for(imprecise, erring("slight", wrong({"Sin"}, {"long axis"}, {"float64"}))));
  EXPECT_FALSE(accounts_for(imprecise, erring("gross", imprecise)));
  EXPECT_FALSE(accounts_for(wrong({"OneHot"}, {}), wrong({"OneHot"}, {"NaN"})));
}

TEST(Cause, AKnownFormTakesOtherValuesOnlyIfItErrsAlike) {
  const Cause overflow = erring("gross", wrong({"RMSNormalization"}, {"large value", "stash_type"}));
  const Cause on_a_long_axis = wrong({"RMSNormalization"}, {"long axis", "stash_type"});
  EXPECT_TRUE(accounts_for(overflow, erring("slight", on_a_long_axis)));
  EXPECT_FALSE(accounts_for(overflow, erring("gross", on_a_long_axis)));
  EXPECT_FALSE(accounts_for(overflow, erring("slight", wrong({"RMSNormalization"}, {"long axis"}))));
  EXPECT_FALSE(accounts_for(erring("gross", wrong({"GRU"}, {"NaN", "hidden_size"})),
                            erring("slight", wrong({"GRU"}, {"hidden_size"}))));
}

TEST(Cause, AKnownCrashTakesAnyPassAndLengthButNoOtherForm) {
  const Cause known = crashing(wrong({"DFT"}, {"dft_length", "long axis"}, {"float32"}, "*"));
  EXPECT_TRUE(accounts_for(known, crashing(wrong({"DFT"}, {"dft_length"}, {"float32"}, "Pass"))));
  EXPECT_FALSE(accounts_for(known, crashing(wrong({"DFT"}, {"long axis"}))));
  EXPECT_FALSE(accounts_for(known, crashing(wrong({"DFT"}, {"dft_length", "empty"}))));
}

TEST(Cause, ANegativeOperandIsThatOperand) {
  EXPECT_TRUE(explains(wrong({"Pad"}, {"axes"}), wrong({"Pad"}, {"negative axes"})));
  EXPECT_FALSE(explains(wrong({"Pad"}, {"negative axes"}), wrong({"Pad"}, {"axes"})));
}

TEST(Cause, AnErrorStaysOneWhenALaterPassQuotesIt) {
  const auto error = [](std::string message, std::string pass) {
    return Cause{Verdict::error, {"Gemm", "Transpose"}, {"float32"}, {}, std::move(message), std::move(pass)};
  };
  EXPECT_TRUE(
      explains(error("running node Dimension mismatch", "Fusion"), error("Dimension mismatch", "Folding")));
  EXPECT_FALSE(
      explains(error("running node Dimension mismatch", "Fusion"), error("Type mismatch", "Folding")));
}

TEST(Cause, AnErrorThatNamesItsTriggerIsOneWhateverPassLeadsToIt) {
  const auto error = [](std::string message, std::string neighbour, std::string pass) {
    return Cause{Verdict::error,     {"Cast", std::move(neighbour)},
                 {"float32"},        {"saturate"},
                 std::move(message), std::move(pass)};
  };
  EXPECT_TRUE(explains(error("bad saturate", "Mul", "One"), error("bad saturate", "Neg", "Other")));
  EXPECT_FALSE(explains(error("bad graph", "Mul", "One"), error("bad graph", "Neg", "Other")));
}

TEST(Cause, LostDigitsUnderOneAttributeTakeAnotherButNotNone) {
  const Cause known = erring("slight", wrong({"LRN"}, {"alpha"}));
  EXPECT_TRUE(accounts_for(known, erring("slight", wrong({"LRN"}, {"beta"}))));
  EXPECT_FALSE(accounts_for(known, erring("slight", wrong({"LRN"}, {}))));
  EXPECT_FALSE(accounts_for(known, erring("gross", wrong({"LRN"}, {"beta"}))));
}

TEST(Cause, WhicheverOperandLetsAPassFireItIsOneFault) {
  EXPECT_TRUE(accounts_for(wrong({"Gather", "Range"}, {"run-time limit"}, {"int64"}, "Pass"),
                           wrong({"Gather", "Range"}, {"run-time delta"}, {"int64"}, "Pass")));
}

TEST(Cause, KeepsAFusionApartFromItsKernels) {
  const Cause fused = wrong({"MaxPool", "Pad"}, {"negative value"}, {"float32"}, "Pad_Fusion");
  EXPECT_FALSE(resembles(wrong({"MaxPool"}, {"negative value"}), fused));
}

TEST(Cause, TakesSiblingsTogetherOnlyOverShapes) {
  EXPECT_TRUE(explains(wrong({"ReduceMax"}, {"empty"}), wrong({"ReduceMin"}, {"empty"})));
  EXPECT_FALSE(explains(wrong({"ReduceMax"}, {"NaN"}), wrong({"ReduceMin"}, {"NaN"})));
}

TEST(Groups, FoldSpecialCasesIntoTheGeneralOneWhateverTheOrder) {
  const auto result = [](const Strings& triggers) {
    return Result{.verdict = Verdict::wrong, .cause = wrong({"Pad"}, triggers)};
  };
  Groups groups(10);
  const std::string special = groups.add(result({"axes", "mode=wrap"}), 1).group.id;
  groups.add(result({"mode=reflect"}), 2);
  EXPECT_THAT(groups.add(result({"mode=wrap"}), 3).retired, testing::ElementsAre(special));
  groups.add(result({"mode=wrap", "scalar"}), 4);
  ASSERT_EQ(groups.size(), 2);
  const Group wrap = groups.sorted()[0];
  EXPECT_EQ(wrap.cause.triggers, Strings{"mode=wrap"});
  EXPECT_EQ(wrap.count, 3);
  EXPECT_EQ(wrap.first_seen_seconds, 1);
  EXPECT_EQ(wrap.variants.size(), 2);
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
