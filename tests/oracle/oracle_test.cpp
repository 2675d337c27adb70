#include "oracle/oracle.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "ops/builder.h"
#include "ops/term.h"
#include "oracle/inputs.h"

namespace opsmith {
namespace {

using enum DType;

Graph graph_of(const std::vector<TensorType>& inputs,
               const std::function<std::vector<Term>(std::vector<Term>)>& body) {
  GraphBuilder builder;
  std::vector<Term> terms;
  terms.reserve(inputs.size());
  for (const TensorType& type : inputs) terms.emplace_back(builder, builder.input({}, type));
  for (const Term& output : body(terms)) builder.output(output.id());
  return std::move(builder).finish();
}

std::vector<Tensor> inputs_for(const Graph& graph, InputSet set, uint64_t seed = 1,
                               bool finite_only = false) {
  std::vector<Tensor> inputs;
  for (const TensorType& type : graph.input_types()) inputs.emplace_back(type);
  InputMaker(graph, Oracle(graph, portable_profile()).longest_sum(), finite_only).fill(set, seed, inputs);
  return inputs;
}

Tensor computed(const TensorType& type, const std::function<double(int64_t)>& element) {
  Tensor tensor(type);
  for (int64_t i = 0; i < type.size(); ++i) tensor.set_real(i, element(i));
  return tensor;
}

Graph sum_of(int64_t length) {
  return graph_of({{float32, {length}}}, [](auto x) { return std::vector{node("ReduceSum", {x[0]})}; });
}

TEST(Oracle, NamesTheWrongElementAndWhatWasAllowed) {
  const TensorType type{float32, {3, 1000}};
  const Graph graph = graph_of({type, type}, [](auto x) { return std::vector{x[0] * x[1]}; });
  const std::vector<Tensor> x = inputs_for(graph, InputSet::ordinary);
  const std::vector y{computed(type, [&](int64_t i) { return x[0].real(i) * x[1].real(i); })};
  const Oracle oracle(graph, portable_profile());
  EXPECT_FALSE(oracle.judge(x, y).mismatch);
  EXPECT_TRUE(oracle.judge(x, y).coverage().is_sharp());

  y[0].set_real(2999, y[0].real(2999) * (1 + 1e-6));
  const std::optional<Mismatch> mismatch = oracle.judge(x, y).mismatch;
  ASSERT_TRUE(mismatch);
  EXPECT_EQ(mismatch->index, (Ints{2, 999}));
  EXPECT_EQ(mismatch->count, 1);
  EXPECT_LT(
      std::abs(oracle.values(Pick::example, x, y)[0].real(2999) / (x[0].real(2999) * x[1].real(2999)) - 1),
      2e-7);
}

TEST(Oracle, ExactInputsCatchOneDroppedTermInAMillion) {
  const Graph graph = sum_of(1000000);
  const Oracle oracle(graph, portable_profile());
  const auto judged = [&](InputSet set, double lost) {
    const std::vector<Tensor> x = inputs_for(graph, set);
    return oracle.judge(x, std::vector{Tensor::filled(
                               {float32, {1}}, std::ranges::fold_left(x[0].reals(), -lost, std::plus{}))});
  };
  EXPECT_FALSE(judged(InputSet::ordinary, 0).coverage().is_tight());
  EXPECT_FALSE(judged(InputSet::exact, 0).mismatch);
  EXPECT_TRUE(judged(InputSet::exact, 1).mismatch);
  EXPECT_FALSE(judged(InputSet::sparse, 0).mismatch);
  EXPECT_TRUE(judged(InputSet::sparse, 1e-3).mismatch);
}

TEST(Oracle, OutputsThatAreAllNanShowNothing) {
  const TensorType type{float32, {8}};
  const Graph graph = graph_of({type}, [](auto x) { return std::vector{node("Sqrt", {x[0]})}; });
  const Judgement judgement =
      Oracle(graph, portable_profile())
          .judge(std::vector{Tensor::filled(type, -1)}, std::vector{Tensor::filled(type, not_a_number)});
  EXPECT_FALSE(judgement.mismatch);
  EXPECT_FALSE(judgement.coverage().is_tight());
}

TEST(Oracle, StartingFromOutputsBlamesOnlyTheWrongNode) {
  const TensorType type{float32, {4}};
  const Graph graph = graph_of({type}, [](auto x) {
    const Term square = x[0] * x[0];
    return std::vector{-square, square};
  });
  const std::vector x{Tensor::filled(type, 3)};
  const std::vector y{Tensor::filled(type, -10), Tensor::filled(type, 10)};
  const Judgement judgement = Oracle(graph, portable_profile(), Oracle::Start::outputs).judge(x, y);
  ASSERT_TRUE(judgement.mismatch);
  EXPECT_EQ(judgement.wrong_output, 1U);
}

TEST(Oracle, AVeryDeepGraphDoesNotExhaustTheStack) {
  const TensorType type{float32, {4}};
  const Graph graph = graph_of({type}, [](auto x) {
    for (int i = 0; i < 50000; ++i) x[0] = node("Abs", {x[0]});
    return x;
  });
  EXPECT_FALSE(Oracle(graph, portable_profile())
                   .judge(std::vector{Tensor::filled(type, -2)}, std::vector{Tensor::filled(type, 2)})
                   .mismatch);
}

TEST(Inputs, OrdinaryOnesAreSignedUnlessADomainReachesThem) {
  const TensorType type{float32, {5000}};
  const Graph graph = graph_of(
      {type, type, type}, [](auto x) { return std::vector{x[0] / node("Sqrt", {x[1] + (x[2] * x[2])})}; });
  const std::vector<Tensor> x = inputs_for(graph, InputSet::ordinary);
  EXPECT_LT(std::ranges::min(x[0].reals()), -1);
  EXPECT_GT(std::ranges::min(x[1].reals()), 0);
  EXPECT_LT(std::ranges::min(x[2].reals()), -1);
  EXPECT_EQ(x, inputs_for(graph, InputSet::ordinary));
  EXPECT_NE(x, inputs_for(graph, InputSet::ordinary, 2));
}

TEST(Inputs, NoSetDividesAnIntegerByZeroOrTraps) {
  const TensorType type{int64, {5000}};
  const Graph graph = graph_of({type, type}, [](auto x) { return std::vector{x[0] / x[1]}; });
  for (const InputSet set : {InputSet::ordinary, InputSet::exact, InputSet::boundary}) {
    const std::vector<Tensor> x = inputs_for(graph, set);
    EXPECT_FALSE(std::ranges::contains(x[0].integers(), INT64_MIN));
    EXPECT_FALSE(std::ranges::contains(x[1].integers(), 0));
  }
}

TEST(Inputs, BoundaryOnesAreFiniteOnlyOnRequest) {
  const Graph graph = graph_of({{float16, {5000}}}, [](auto x) { return std::vector{-x[0]}; });
  const auto holds = [&](bool finite_only, bool (*test)(double)) {
    return std::ranges::any_of(inputs_for(graph, InputSet::boundary, 1, finite_only)[0].reals(), test);
  };
  EXPECT_TRUE(holds(false, std::isnan) && holds(false, std::isinf));
  EXPECT_FALSE(holds(true, std::isnan) || holds(true, std::isinf));
}

}  // namespace
}  // namespace opsmith
