// Whatever a legal implementation computes lies inside the intervals, on every instruction set.
#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <mpfr.h>

#include <algorithm>
#include <map>

#include "graph/choices.h"
#include "numerics/conversion.h"
#include "numerics/elementwise.h"
#include "numerics/leaf.h"
#include "numerics/movement.h"
#include "numerics/products.h"
#include "numerics/sums.h"

namespace opsmith {
namespace {

using simd::Function;
using enum DType;

class Soundness : public testing::TestWithParam<int64_t> {
 protected:
  static constexpr int64_t count = 1501;

  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }

  double any_value(DType dtype) {
    const FloatFormat& format = info(dtype).format;
    const double anywhere =
        std::ldexp(1 + choices.fraction(),
                   static_cast<int>(choices.between(format.min_exponent - 8, -format.min_exponent)));
    const double special = choices.pick(
        {0.0, 1.0, 2.0, 3.0, 0.5, 710.0, infinity, not_a_number, format.max, format.min_subnormal()});
    return choices.pick({-1, 1}) *
           choices.pick({anywhere, special, choices.fraction(), 20 * choices.fraction()});
  }

  Tensor drawn(const TensorType& type, const std::function<double()>& draw) {
    Tensor tensor(type);
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.set_real(i, draw());
    return tensor;
  }
  Tensor any_values(DType dtype) {
    return drawn({dtype, {count}}, [&] { return any_value(dtype); });
  }
  Tensor ordinary(DType dtype, Shape shape) {
    return drawn({dtype, std::move(shape)}, [&] { return (4 * choices.fraction()) - 2; });
  }

  /// Intervals around `x`: points, narrow ones, and ones that reach any other value.
  Lazy around(const Tensor& x) {
    int64_t i = 0;
    const Tensor other = drawn(x.type(), [&] {
      const double own = x.real(i++);
      return choices.pick({own, own * 1.01, any_value(x.dtype())});
    });
    return either(exactly(x), exactly(other));
  }

  static double rounded(double value, DType dtype) { return Tensor::filled({dtype, {}}, value).real(0); }

  static void expect_inside(const Lazy& result, const std::function<double(int64_t)>& computed,
                            const std::string& what) {
    const Intervals& allowed = result->store();
    for (int64_t i = 0; i < allowed.size(); ++i) {
      const double value = rounded(computed(i), result->dtype());
      ASSERT_TRUE(allowed.real(i).contains(value))
          << what << " in " << info(result->dtype()).name << ", element " << i << ": " << value
          << " is outside " << to_string(allowed.real(i));
    }
  }

  Choices choices{7};
  const Profile& portable = portable_profile();
};

double correctly_rounded(const std::function<void(mpfr_t)>& change, double x) {
  mpfr_t value;
  mpfr_init2(value, 160);
  mpfr_set_d(value, x, MPFR_RNDN);
  change(value);
  const double result = mpfr_get_d(value, MPFR_RNDN);
  mpfr_clear(value);
  return result;
}

int sigmoid(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t mode) {
  mpfr_neg(y, x, mode);
  mpfr_exp(y, y, mode);
  mpfr_add_ui(y, y, 1, mode);
  return mpfr_ui_div(y, 1, y, mode);
}

int softplus(mpfr_ptr y, mpfr_srcptr x, mpfr_rnd_t mode) {
  if (mpfr_cmp_ui(x, 1000) > 0) return mpfr_set(y, x, mode);  // e^x would overflow even MPFR's exponent.
  mpfr_exp(y, x, mode);
  return mpfr_log1p(y, y, mode);
}

TEST_P(Soundness, ElementaryFunctionsContainMpfrsValue) {
  using enum Function;
  const std::map<Function, int (*)(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t)> functions = {
      {sqrt, mpfr_sqrt},
      {exp, mpfr_exp},
      {expm1, mpfr_expm1},
      {log, mpfr_log},
      {log1p, mpfr_log1p},
      {erf, mpfr_erf},
      {sin, mpfr_sin},
      {cos, mpfr_cos},
      {tan, mpfr_tan},
      {asin, mpfr_asin},
      {acos, mpfr_acos},
      {atan, mpfr_atan},
      {sinh, mpfr_sinh},
      {cosh, mpfr_cosh},
      {tanh, mpfr_tanh},
      {asinh, mpfr_asinh},
      {acosh, mpfr_acosh},
      {atanh, mpfr_atanh},
      {Function::sigmoid, opsmith::sigmoid},
      {Function::softplus, opsmith::softplus}};
  for (const DType dtype : {float16, bfloat16, float32, float64}) {
    const Tensor x = any_values(dtype);
    for (const auto& [function, truth] : functions) {
      const auto computed = [&](int64_t i) {
        return correctly_rounded([&](mpfr_t v) { truth(v, v, MPFR_RNDN); }, x.real(i));
      };
      expect_inside(apply(function, around(x), portable), computed,
                    "function " + std::to_string(static_cast<int>(function)));
    }
    const Tensor y = any_values(dtype);
    const auto raised = [&](int64_t i) {
      MPFR_DECL_INIT(exponent, 53);
      mpfr_set_d(exponent, y.real(i), MPFR_RNDN);
      return correctly_rounded([&](mpfr_t v) { mpfr_pow(v, v, exponent, MPFR_RNDN); }, x.real(i));
    };
    expect_inside(power(around(x), around(y), portable), raised, "pow");
  }
}

TEST_P(Soundness, ArithmeticContainsTheRoundedResult) {
  for (const char* name : {"portable", "strict", "fast-math"}) {
    const Profile profile = load_profile(name);
    for (const DType dtype : {float16, bfloat16, float32, float64}) {
      const Tensor a = any_values(dtype);
      const Tensor b = any_values(dtype);
      const auto check = [&](const Lazy& result, auto operation, const char* what) {
        expect_inside(
            result, [&](int64_t i) { return static_cast<double>(operation(a.real(i), b.real(i))); },
            std::string(name) + ' ' + what);
      };
      check(sum({{around(a)}, {around(b), true}}, profile), std::minus{}, "minus");
      check(multiply(around(a), around(b), profile), std::multiplies{}, "times");
      check(divide(around(a), around(b), profile), std::divides{}, "over");
      check(maximum(around(a), around(b)), [](double x, double y) { return std::fmax(x, y); }, "maximum");
      check(less(around(a), around(b)), std::less{}, "less");
      check(equal(around(a), around(b)), std::equal_to{}, "equal");
      check(convert(around(a), float16, profile), [](double x, double) { return x; }, "cast");
    }
  }
}

TEST_P(Soundness, StrictArithmeticAllowsOneAnswer) {
  const Profile strict = load_profile("strict");
  const Lazy a = exactly(ordinary(float32, {count}));
  const Lazy b = exactly(ordinary(float32, {count}));
  const Lazy result = divide(sum({{multiply(a, b, strict)}, {a}}, strict), b, strict);
  for (int64_t i = 0; i < count; ++i) ASSERT_TRUE(result->store().real(i).is_point()) << i;
}

TEST_P(Soundness, ChainsOfAdditionsAllowAnyGrouping) {
  const Tensor x = ordinary(float32, {count});
  const Lazy cancelled = sum({{exactly(x)}, {exactly(x), true}}, portable);
  const Lazy result = sum({{reshaped(cancelled, {1, count})}, {scalar(float32, 1e-6)}}, portable);
  expect_inside(
      result,
      [&](int64_t i) { return static_cast<float>(x.real(i)) - (static_cast<float>(x.real(i)) - 1e-6F); },
      "regrouped");
}

TEST_P(Soundness, ReductionsContainEveryOrder) {
  for (const DType dtype : {float16, float32, float64}) {
    for (const int64_t axis : {0, 1}) {
      const Tensor x =
          choices.chance(0.5) ? ordinary(dtype, {79, 19}) : any_values(dtype).viewed_as({dtype, {79, 19}});
      const auto folded = [&](int64_t place, double start, auto combine) {
        Ints order = first_integers(x.shape()[axis]);
        choices.shuffle(order);
        for (const int64_t k : order)
          start = combine(start, x.real(axis == 0 ? (k * 19) + place : (place * 19) + k));
        return start;
      };
      const auto add = [&](double a, double b) {
        return rounded(a + b, dtype == float64 ? float64 : float32);
      };
      expect_inside(
          reduce_sum(exactly(x), {axis}, portable), [&](int64_t i) { return folded(i, 0, add); }, "sum");
      const auto smaller = [](double a, double b) { return a < b ? a : b; };
      expect_inside(
          reduce_minimum(exactly(x), {axis}), [&](int64_t i) { return folded(i, infinity, smaller); },
          "minimum");
    }
  }
}

TEST_P(Soundness, AMillionEqualTermsInOrderStayInside) {
  const Lazy total = reduce_sum(broadcast(scalar(float32, 0.1), {1000000}), {0}, portable);
  float in_order = 0;
  for (int i = 0; i < 1000000; ++i) in_order += 0.1F;
  expect_inside(total, [&](int64_t) { return in_order; }, "sum");
}

TEST_P(Soundness, AMillionSmallIntegersHaveOneSum) {
  const Interval total = reduce_sum(broadcast(scalar(float32, 3), {1000000}), {0}, portable)->store().real(0);
  EXPECT_TRUE(total.is_point());
  EXPECT_EQ(total.low, 3e6);
}

TEST_P(Soundness, ProductsAllowABiasFirstAndAScaleInTheWeights) {
  constexpr int64_t m = 131;
  constexpr int64_t k = 37;
  constexpr int64_t n = 5;
  for (const bool whole_numbers : {false, true}) {
    const auto operand = [&](const Shape& shape) {
      return whole_numbers ? drawn({float32, shape}, [&] { return choices.between(-3, 3); })
                           : ordinary(float32, shape);
    };
    const Tensor a = operand({m, k});
    const Tensor b = operand({k, n});
    const auto computed = [&](float bias, float scale) {
      return [&, bias, scale](int64_t at) {
        float total = bias;
        for (int64_t i = 0; i < k; ++i)
          total += static_cast<float>(a.real((at / n * k) + i)) *
                   (static_cast<float>(b.real((i * n) + (at % n))) * scale);
        return total;
      };
    };
    const auto product = [&] { return matrix_product(exactly(a), exactly(b), portable); };
    expect_inside(sum({{product()}, {scalar(float32, 0.1)}}, portable), computed(0.1F, 1), "bias");
    expect_inside(multiply(product(), scalar(float32, 0.1), portable), computed(0, 0.1F), "scale");
    expect_inside(matrix_product(around(a), around(b), portable), computed(0, 1), "intervals");
    EXPECT_EQ(product()->store().real(7).is_point(), whole_numbers);
  }
}

INSTANTIATE_TEST_SUITE_P(Targets, Soundness, testing::ValuesIn([] {
                           std::vector<int64_t> targets;
                           for (const int64_t target : {HWY_AVX3, HWY_AVX2, HWY_STATIC_TARGET}) {
                             if ((hwy::SupportedTargets() & target) != 0) targets.push_back(target);
                           }
                           return targets;
                         }()),
                         [](const auto& target) { return hwy::TargetName(target.param); });

}  // namespace
}  // namespace opsmith
