#include "graph/tensor.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <bit>
#include <cmath>

#include "graph/minifloat.h"

namespace opsmith {
namespace {

TEST(Tensor, ANumberSetsTheRealPartOfAComplexElement) {
  const Tensor tensor({DType::complex64, {2}});
  tensor.set_integer(0, 3);
  tensor.set_real(1, -0.5);
  EXPECT_EQ(tensor.viewed_as({DType::float32, {4}}).reals(), (std::vector{3.0, 0.0, -0.5, 0.0}));
}

TEST(Minifloat, EveryCodeSurvivesDecodingAndEncoding) {
  for (const DTypeInfo& type : all_dtypes()) {
    if (type.kind != Kind::floating || type.bits > 16) continue;
    double largest = 0;
    for (uint32_t code = 0; code < 1U << type.bits; ++code) {
      const double value = decode_minifloat(code, type);
      if (std::isnan(value)) continue;
      ASSERT_EQ(encode_minifloat(value, type), code) << type.name;
      if (std::isfinite(value)) largest = std::max(largest, value);
    }
    EXPECT_EQ(largest, type.format.max) << type.name;
  }
}

RC_GTEST_PROP(Minifloat, Float16RoundsAsTheCompilerDoes, (int32_t numerator, uint8_t shift)) {
  const double value = std::ldexp(numerator, -(shift % 56));
  RC_ASSERT(encode_minifloat(value, info(DType::float16)) ==
            std::bit_cast<uint16_t>(static_cast<_Float16>(value)));
}

TEST(Tensor, FourBitElementsArePackedLowBitsFirst) {
  const Tensor tensor = Tensor::of_integers({DType::int4, {3}}, Ints{-8, 7, -1});
  ASSERT_EQ(tensor.bytes().size(), 2U);
  EXPECT_EQ(tensor.bytes()[0], std::byte{0x78});
  EXPECT_EQ(tensor.integers(), (Ints{-8, 7, -1}));
}

TEST(Tensor, SixtyFourBitIntegersAreExact) {
  const Tensor tensor({DType::uint64, {1}});
  tensor.set_integer(0, highest_integer(DType::uint64));
  EXPECT_TRUE(tensor.integer(0) == Int128{UINT64_MAX});
}

}  // namespace
}  // namespace opsmith
