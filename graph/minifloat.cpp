#include "graph/minifloat.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace opsmith {
namespace {

uint32_t sign_bit(const DTypeInfo& type) { return 1U << (type.bits - 1); }

/// The code with a full exponent field and an empty fraction.
uint32_t infinity_code(const DTypeInfo& type) { return sign_bit(type) - (1U << (type.format.precision - 1)); }

uint32_t nan_code(const DTypeInfo& type) {
  return type.format.specials == Specials::nan_at_negative_zero ? sign_bit(type) : sign_bit(type) - 1;
}

/// The power of two at the start of a magnitude's binade, or the smallest normal number.
double binade(double magnitude, const FloatFormat& format) {
  constexpr uint64_t exponent_field = 0x7ffULL << 52U;
  return std::max(std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) & exponent_field),
                  format.min_normal());
}

}  // namespace

double ulp_at(double value, const FloatFormat& format) { return binade(value, format) * format.epsilon(); }

double round_to_precision(double value, const FloatFormat& format) {
  if (!std::isfinite(value)) return value;
  const double ulp = ulp_at(value, format);
  return std::rint(value / ulp) * ulp;
}

double decode_minifloat(uint32_t code, const DTypeInfo& type) {
  const FloatFormat& format = type.format;
  const uint32_t magnitude = code & (sign_bit(type) - 1);
  const double sign = code == magnitude ? 1 : -1;
  if (format.specials == Specials::ieee && magnitude == infinity_code(type)) {
    return sign * std::numeric_limits<double>::infinity();
  }
  const uint32_t implicit_one = 1U << (format.precision - 1);
  const int exponent = static_cast<int>(magnitude >> (format.precision - 1));
  const uint32_t significand = (magnitude & (implicit_one - 1)) + (exponent > 0 ? implicit_one : 0);
  const double value = significand * format.min_subnormal() * power_of_two(std::max(exponent - 1, 0));
  const bool is_nan = value > format.max || (format.specials != Specials::none && code == nan_code(type));
  return is_nan ? std::numeric_limits<double>::quiet_NaN() : sign * value;
}

uint32_t encode_minifloat(double value, const DTypeInfo& type) {
  const FloatFormat& format = type.format;
  if (std::isnan(value)) return nan_code(type);
  const uint32_t sign = std::signbit(value) ? sign_bit(type) : 0;
  const uint32_t beyond = sign | (format.specials == Specials::ieee ? infinity_code(type) : nan_code(type));
  if (std::abs(value) >= 2 * format.max) return beyond;
  // Adding a number whose last place is the format's rounds to that, and leaves the significand in the low
  // bits.
  const double start = binade(value, format);
  const double lever = start * format.epsilon() * 0x1p52;
  const double sum = std::abs(value) + lever;
  if (sum - lever > format.max) return beyond;
  if (sum == lever && format.specials == Specials::nan_at_negative_zero) return 0;
  const auto bits = [](double number) { return std::bit_cast<uint64_t>(number); };
  const uint64_t binades_below = (bits(start) - bits(format.min_normal())) >> 52U;
  return sign | ((binades_below << (format.precision - 1)) + (bits(sum) - bits(lever)));
}

}  // namespace opsmith
