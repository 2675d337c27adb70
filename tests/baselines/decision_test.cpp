#include "baselines/decision.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cmath>

#include "graph/choices.h"

namespace opsmith {
namespace {

using testing::HasSubstr;

/// A kernel on a machine, with no clock involved.
struct World {
  double kernel = 1;   ///< What the backend has made of it.
  double machine = 1;  ///< What slows it and the calibration alike.
  double noise = 0.01;
  double compile = 1;
  double memory_share = 0;
  double memory = 1;
  int disturbed_rounds = 0;  ///< At the start, unseen by the calibration.
  int crowded_rounds = 0;    ///< At the start, by a thread on the same core.

  Sample sample(int round, Choices& choices) const {
    const double luck =
        std::exp(noise * 2 * (choices.fraction() + choices.fraction() + choices.fraction() - 1.5));
    const bool is_crowded = round < crowded_rounds;
    const double disturbance = round < disturbed_rounds || is_crowded ? 1.7 : 1;
    return {kernel * machine * std::pow(memory, memory_share) * luck * disturbance, compile * machine,
            Calibration{machine, machine * (is_crowded ? 1.4 : 1), machine * memory, memory_share}};
  }
};

constexpr Criteria usual{.suite_size = 40};

struct Played {
  Ruling ruling;
  std::vector<Sample> samples;
};

Played play(const World& world, Choices& choices, const auto& judge) {
  Played played;
  while (goes_on(played.ruling, played.samples.size(), {}, usual)) {
    played.samples.push_back(world.sample(static_cast<int>(played.samples.size()), choices));
    played.ruling = judge(played.samples);
  }
  return played;
}

Played check(const World& before, const World& now, uint64_t seed = 0, const Criteria& criteria = usual) {
  Choices choices(seed);
  const Measurement baseline =
      summarise(play(before, choices, [&](auto& samples) { return appraise(samples, criteria); }).samples);
  return play(now, choices, [&](auto& samples) { return compare(samples, baseline, criteria); });
}

RC_GTEST_PROP(Decision, TakesDriftOutAndStillSeesASlowdown, (uint64_t seed)) {
  const double machine = *rc::gen::inRange(70, 150) / 100.0;
  RC_ASSERT(check({}, {.machine = machine}, seed).ruling.verdict == Verdict::pass);
  RC_ASSERT(check({}, {.kernel = 1.15, .machine = machine}, seed).ruling.verdict == Verdict::slow);
}

RC_GTEST_PROP(Decision, NoiseAloneIsNeverSlow, (uint64_t seed)) {
  const World world{.noise = *rc::gen::inRange(1, 60) / 100.0};
  RC_ASSERT(check(world, world, seed).ruling.verdict != Verdict::slow);
}

TEST(Decision, AMemoryBoundCaseFollowsTheMemory) {
  const World before{.noise = 0.08, .memory_share = 1};
  EXPECT_EQ(check(before, {.noise = 0.08, .memory_share = 1, .memory = 1.5}).ruling.verdict, Verdict::pass);
  EXPECT_EQ(check(before, {.kernel = 1.5, .noise = 0.08, .memory_share = 1, .memory = 0.8}).ruling.verdict,
            Verdict::slow);
}

TEST(Decision, ASteadyCaseLeavesEarlyAndASuspectIsMeasuredAgain) {
  EXPECT_EQ(check({}, {}).samples.size(), 5);
  EXPECT_EQ(check({}, {.kernel = 3}).samples.size(), 15);
  EXPECT_EQ(check({}, {.disturbed_rounds = 7}).ruling.verdict, Verdict::pass);
}

TEST(Decision, BetweenTwoBuildsAnUndecidedCaseGetsMoreRounds) {
  const Ruling undecided{.verdict = Verdict::inconclusive, .is_settled = false};
  EXPECT_FALSE(goes_on(undecided, 100, {}, usual));
  EXPECT_TRUE(goes_on(undecided, 100, {}, {.is_interleaved = true}));
  EXPECT_FALSE(goes_on(undecided, 400, {}, {.is_interleaved = true}));
}

TEST(Decision, RoundsOnASharedCoreDoNotCount) {
  EXPECT_EQ(check({}, {.crowded_rounds = 1000}).ruling.verdict, Verdict::pass);
  EXPECT_EQ(check({.crowded_rounds = 12}, {.kernel = 1.15, .crowded_rounds = 12}).ruling.verdict,
            Verdict::slow);
}

TEST(Decision, OneStrayCalibrationDoesNotMakeAllOthersLookCrowded) {
  std::vector<Sample> samples(15, {1, 1, Calibration{1, 1}});
  samples[3].calibration->core = 0.7;
  EXPECT_EQ(summarise(samples).rounds, 15);
}

TEST(Decision, SaysWhatItCouldHaveSeenAndKeepsItsWord) {
  for (const double noise : {0.01, 0.1}) {
    int caught = 0;
    for (uint64_t seed = 0; seed < 20; ++seed) {
      const double visible = check({.noise = noise}, {.noise = noise}, seed).ruling.change->visible;
      EXPECT_LT(visible, 1.1 + (4 * noise));
      caught +=
          check({.noise = noise}, {.kernel = visible, .noise = noise}, seed).ruling.verdict == Verdict::slow
              ? 1
              : 0;
    }
    EXPECT_GE(caught, 19) << noise;
  }
  EXPECT_EQ(check({.noise = 3}, {.noise = 3}).ruling.verdict, Verdict::inconclusive);
}

TEST(Decision, ReportsAnImprovement) {
  const Ruling ruling = check({}, {.kernel = 0.8}).ruling;
  EXPECT_EQ(ruling.verdict, Verdict::pass);
  EXPECT_THAT(ruling.reason, HasSubstr("faster"));
  EXPECT_NEAR(ruling.change->run, 0.8, 0.02);
}

TEST(Decision, CompileTimeFailsOnlyIfAskedTo) {
  const Ruling reported = check({}, {.compile = 2}).ruling;
  EXPECT_EQ(reported.verdict, Verdict::pass);
  EXPECT_NEAR(reported.change->compile, 2, 0.01);
  const Ruling gated = check({}, {.compile = 2}, 0, {.compile_limit = 1.2}).ruling;
  EXPECT_EQ(gated.verdict, Verdict::slow);
  EXPECT_THAT(gated.reason, HasSubstr("compiling"));
}

TEST(Decision, ABaselineWithoutCalibrationGetsAWideBerth) {
  const auto verdict = [](double seconds) {
    return compare(std::vector<Sample>(15, {seconds, 1, Calibration{1, 1}}), {8, {1}}, usual).verdict;
  };
  EXPECT_EQ(verdict(1.4), Verdict::pass);
  EXPECT_EQ(verdict(2), Verdict::slow);
}

}  // namespace
}  // namespace opsmith
