// Products, quantisation, attention, recurrent cells and transforms.
#include <cmath>

#include "tests/ops/answers.h"

namespace opsmith {
namespace {

using enum DType;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

MATCHER(IsAnything, "") { return arg.low == -infinity && arg.high == infinity && arg.may_be_nan; }

void expect_refusal(const Question& question, const char* cause) {
  EXPECT_THAT([&] { answer(question); }, ThrowsMessage<InvalidInput>(HasSubstr(cause)));
}

Tensor one(double value, DType dtype = float32) { return floats({}, {value}, dtype); }

TEST(Gemm, TransposesScalesAndBroadcasts) {
  const Attributes attributes{{"transA", 1}, {"alpha", 2.0}, {"beta", -1.0}};
  EXPECT_THAT(
      integers({"Gemm", {ints({2, 2}, {1, 2, 3, 4}), ints({2, 1}, {10, 1}), ints({}, {5})}, attributes}),
      ElementsAre(Is(21), Is(43)));
}

TEST(Gemm, NeedNotReadWhatItScalesByZero) {
  const Interval y =
      reals({"Gemm", {floats({1, 1}, {2}), floats({1, 1}, {3}), one(not_a_number)}, {{"beta", 0.0}}})[0];
  EXPECT_TRUE(y.contains(6) && y.contains(not_a_number) && !y.contains(7));
}

TEST(Einsum, ReadsImplicitResultsDiagonalsAndEllipses) {
  const Tensor square = ints({2, 2}, {1, 2, 3, 4});
  const auto einsum = [](const char* equation, std::vector<std::optional<Tensor>> operands) {
    return integers({"Einsum", std::move(operands), {{"equation", equation}}});
  };
  EXPECT_THAT(einsum("ba", {square}), ElementsAre(Is(1), Is(3), Is(2), Is(4)));
  EXPECT_THAT(einsum("ii", {square}), ElementsAre(Is(5)));
  EXPECT_THAT(einsum("i..., ...i -> ...", {square, ints({1, 2}, {10, 1})}), ElementsAre(Is(13), Is(24)));
  EXPECT_THAT(einsum("ij,jk,k->i", {square, square, ints({2}, {1, -1})}), ElementsAre(Is(-3), Is(-7)));
  expect_refusal({"Einsum", {square}, {{"equation", "ij->k"}}}, "'k' is in no operand");
  expect_refusal({"Einsum", {square}, {{"equation", "i.j"}}}, "only letters");
  expect_refusal({"Einsum", {square}, {{"equation", "ijk..."}}}, "does not fit");
}

TEST(Det, SwapsRowsAndAllowsForRounding) {
  EXPECT_THAT(reals({"Det", {floats({2, 2, 2}, {0, 2, 3, 1, 1, 2, 2, 4})}}),
              ElementsAre(Near(-6, 1e-4), Near(0, 1e-4)));
}

TEST(QuantizeLinear, RoundsTiesToEvenBeforeTheZeroPointAndSaturates) {
  EXPECT_THAT(integers({"QuantizeLinear", {floats({5}, {1, 3, -1, 1e30, -infinity}), one(2), one(1, int8)}}),
              ElementsAre(Is(1), Is(3), Is(1), Is(127), Is(-128)));
}

TEST(QuantizeLinear, LetsAReciprocalTipATie) {
  EXPECT_THAT(integers({"QuantizeLinear", {floats({2}, {7.5, 7.6}), one(3)}}),
              ElementsAre(Spans(2, 3), Is(3)));
}

TEST(DequantizeLinear, EndsOnAShortBlock) {
  const std::vector<std::optional<Tensor>> operands{ints({1, 3}, {1, 2, 3}, int4), floats({1, 2}, {2, 8}),
                                                    ints({1, 2}, {0, -1}, int4)};
  EXPECT_THAT(reals({"DequantizeLinear", operands, {{"block_size", 2}}}), ElementsAre(Is(2), Is(4), Is(32)));
  expect_refusal({"DequantizeLinear", operands, {{"block_size", 3}}}, "shape [1, 1]");
}

TEST(MatMulInteger, TakesAVectorOfZeroPointsToBeByRow) {
  EXPECT_THAT(integers({"MatMulInteger",
                        {ints({2, 2}, {255, 255, 0, 1}, uint8), ints({2, 1}, {127, 127}, int8),
                         ints({2}, {0, 1}, uint8)}}),
              ElementsAre(Is(64770), Is(-127)));
}

TEST(QLinearMatMul, IsOffByOneOnlyBesideATie) {
  Question question{"QLinearMatMul",
                    {ints({2, 1}, {40, 44}, int8), one(1), one(0, int8), ints({1, 1}, {1}, int8), one(1),
                     one(0, int8), one(16), one(1, int8)}};
  EXPECT_THAT(integers(question), ElementsAre(Spans(3, 4), Is(4)));
  question.profile = "strict";
  EXPECT_THAT(integers(question), ElementsAre(Is(3), Is(4)));
}

TEST(Attention, GivesNeighbouringQueryHeadsOneKeyHead) {
  EXPECT_THAT(
      reals({"Attention",
             {floats({1, 4, 1, 1}, {1, 2, 3, 4}), floats({1, 2, 1, 1}, {1, 1}), floats({1, 2, 1, 1}, {5, 7})},
             {},
             23}),
      ElementsAre(Near(5, 1e-4), Near(5, 1e-4), Near(7, 1e-4), Near(7, 1e-4)));
}

TEST(Attention, LeavesARowThatSeesNoKeyOpen) {
  const Tensor zeros = floats({1, 1, 2, 1}, {0, 0});
  EXPECT_THAT(reals({"Attention",
                     {zeros, zeros, floats({1, 1, 2, 1}, {5, 7}), ints({2, 2}, {0, 1, 0, 0}, boolean)},
                     {},
                     23}),
              ElementsAre(Near(7, 1e-4), IsAnything()));
}

TEST(Attention, StartsCausalityAfterThePast) {
  const Tensor zeros = floats({1, 1, 2, 1}, {0, 0});
  EXPECT_THAT(reals({"Attention",
                     {zeros,
                      zeros,
                      floats({1, 1, 2, 1}, {4, 9}),
                      {},
                      floats({1, 1, 1, 1}, {0}),
                      floats({1, 1, 1, 1}, {2})},
                     {{"is_causal", 1}},
                     23}),
              ElementsAre(Near(3, 1e-4), Near(5, 1e-4)));
}

TEST(Rnn, RunsBackwardFromEachSequencesOwnEnd) {
  // h = x + 2 h, over the first two of three steps.
  EXPECT_THAT(reals({"RNN",
                     {floats({3, 1, 1}, {1, 3, 100}),
                      floats({1, 1, 1}, {1}),
                      floats({1, 1, 1}, {2}),
                      {},
                      ints({1}, {2}, int32)},
                     {{"direction", "reverse"}, {"activations", Strings{"Relu"}}}}),
              ElementsAre(Is(7), Is(3), Is(0)));
}

TEST(Dft, TurnsClockwiseAndRestoresARealSignal) {
  EXPECT_THAT(reals({"DFT", {floats({1, 4, 1}, {0, 1, 0, 0})}, {{"onesided", 1}}}),
              ElementsAre(Near(1, 1e-4), Near(0, 1e-4), Near(0, 1e-4), Near(-1, 1e-4), Near(-1, 1e-4),
                          Near(0, 1e-4)));
  EXPECT_THAT(reals({"DFT", {floats({1, 3, 2}, {1, 0, 0, -1, -1, 0})}, {{"onesided", 1}, {"inverse", 1}}}),
              ElementsAre(Near(0, 1e-4), Near(1, 1e-4), Near(0, 1e-4), Near(0, 1e-4)));
}

}  // namespace
}  // namespace opsmith
