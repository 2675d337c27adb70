#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <ostream>
#include <vector>

#include "ops/builder.h"
#include "ops/evaluate.h"
#include "ops/lower.h"
#include "ops/registry.h"

// Known-answer tests: EXPECT_THAT(reals({"Add", {floats({1}, {2}), floats({1}, {3})}}), ElementsAre(Is(5))).

namespace opsmith {

inline void PrintTo(const Interval& interval, std::ostream* out) { *out << to_string(interval); }
inline void PrintTo(const IntegerRange& range, std::ostream* out) { *out << to_string(range); }

inline Tensor floats(Shape shape, const Reals& values, DType dtype = DType::float32) {
  return Tensor::of_reals({dtype, std::move(shape)}, values);
}

inline Tensor ints(Shape shape, const Ints& values, DType dtype = DType::int64) {
  return Tensor::of_integers({dtype, std::move(shape)}, values);
}

struct Question {
  std::string op;
  std::vector<std::optional<Tensor>> operands;
  Attributes attributes;
  int opset = default_opset;
  size_t result = 0;
  std::string profile = "portable";
};

inline Lazy answer(const Question& question) {
  GraphBuilder builder(question.opset);
  std::vector<ValueId> operands;
  operands.reserve(question.operands.size());
  for (const auto& operand : question.operands)
    operands.push_back(operand ? builder.constant(*operand) : absent);
  const ValueId result =
      builder.add(question.op, operands, question.attributes, question.result + 1)[question.result];
  const Profile profile = load_profile(question.profile);
  const Lowered lowered = lower_to_references(builder.graph(), profile);
  return evaluate(lowered.graph, {}, {lowered.values[result]}, profile)[0];
}

/// Of a float or bool result.
inline std::vector<Interval> reals(const Question& question) {
  const Lazy result = answer(question);
  std::vector<Interval> elements(result->size());
  for (int64_t i = 0; i < result->size(); ++i) elements[i] = result->store().real(i);
  return elements;
}

inline std::vector<IntegerRange> integers(const Question& question) {
  const Lazy result = answer(question);
  std::vector<IntegerRange> elements(result->size());
  for (int64_t i = 0; i < result->size(); ++i) elements[i] = result->store().integer(i);
  return elements;
}

/// Just this value.
MATCHER_P(Is, value, "") { return arg.is_point() && arg.low == value; }
/// From `low` to `high`.
MATCHER_P2(Spans, low, high, "") { return arg.low == low && arg.high == high; }
/// This value, and nothing further from it than `distance`.
MATCHER_P2(Near, value, distance, "") {
  return arg.contains(value) && !arg.may_be_nan && value - arg.low <= distance &&
         arg.high - value <= distance;
}
MATCHER(MustBeNan, "") { return arg.must_be_nan(); }

}  // namespace opsmith
