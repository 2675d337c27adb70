#include "oracle/values.h"

#include <algorithm>
#include <cmath>

#include "numerics/interval.h"

namespace opsmith {
namespace {

// Ordinary values lean to the positive side, so that a long sum grows faster than its error bound.
constexpr double usual_low = -1.5;
constexpr double usual_high = 2.5;
constexpr double usual_integer_low = -7;
constexpr double usual_integer_high = 11;
/// A float's domain that is no wider than this is covered whole.
constexpr double narrow_domain = 32;

}  // namespace

Values::Values(const Tensor& target, const Domain& domain, Reach reach, Choices& choices)
    : target_(target), dtype_(target.dtype()), domain_(domain), reach_(reach), choices_(choices) {
  const bool real = is_float(dtype_);
  // A scale of zero or infinity, folded into its neighbours, legally turns one special value into another.
  if (!reach.lone_operator && domain.nonzero && domain.low > 0 && std::isfinite(domain.high))
    domain_.binding = true;
  const double width = real ? usual_high - usual_low : usual_integer_high - usual_integer_low;
  if (domain.high - domain.low <= (real ? narrow_domain : 0x1p62)) {
    low_ = domain.low;
    high_ = domain.high;
  } else {
    low_ = std::max(domain.low, std::min(real ? usual_low : usual_integer_low, domain.high - width));
    high_ = low_ + width;
  }
  if (real) return;
  const auto lowest = static_cast<double>(lowest_integer(dtype_));
  const auto highest = static_cast<double>(std::min<Int128>(highest_integer(dtype_), Int128{1} << 62U));
  low_ = std::clamp(std::ceil(low_), lowest, highest);
  high_ = std::clamp(std::floor(high_), low_, highest);
}

bool Values::allows(double value) const {
  if (std::isnan(value)) return false;
  return value >= domain_.low && value <= domain_.high && !(domain_.nonzero && value == 0);
}

bool Values::offer(int64_t index, double value, bool heeds_domain) {
  if (heeds_domain && !allows(value)) return false;
  if (!is_float(dtype_)) {
    const bool fits =
        value == std::trunc(value) && IntegerRange::anything(dtype_).contains(static_cast<Int128>(value));
    if (!fits) return false;
  }
  target_.set_real(index, value);
  return true;
}

double Values::ordinary_real() {
  double value = low_ + ((high_ - low_) * choices_.fraction());
  // A divisor near zero would drown the other elements.
  const double margin = (high_ - low_) / 16;
  if (domain_.nonzero && std::abs(value) < margin) value += value < 0 ? -margin : margin;
  const uint64_t spread = choices_.below(16);
  if (spread > 2 || (!reach_.lone_operator && (spread == 2 || domain_.nonzero))) return value;
  const auto factor =
      static_cast<double>(1U << static_cast<unsigned>(choices_.between(1, spread == 2 ? 3 : 10)));
  const double scaled = spread == 2 ? value * factor : value / factor;
  return allows(scaled) ? scaled : value;
}

Int128 Values::ordinary_integer() {
  int64_t value = choices_.between(static_cast<int64_t>(low_), static_cast<int64_t>(high_));
  if (reach_.lone_operator && info(dtype_).bits > 16 && choices_.chance(0.25)) {
    // Wide enough for carries between halves, and too narrow for a sum of products to overflow.
    const int64_t scaled = value * choices_.between(1, int64_t{1} << ((info(dtype_).bits / 2) - 9));
    if (allows(static_cast<double>(scaled))) value = scaled;
  }
  if (value == 0 && domain_.nonzero) return low_ < 0 && high_ <= 0 ? -1 : 1;
  return value;
}

void Values::ordinary(int64_t index) {
  if (is_float(dtype_)) return target_.set_real(index, ordinary_real());
  target_.set_integer(index, ordinary_integer());
}

void Values::exact(int64_t index, bool smallest) {
  // Only division by a power of two is exact.
  const double odd = domain_.nonzero ? 1 : 3;
  const double value = smallest ? choices_.pick({-1.0, 0.0, 1.0})
                                : choices_.pick({-odd, -2.0, -1.0, 0.0, 0.5, 1.0, 2.0, odd, 4.0});
  // An index must reach its whole range.
  const bool is_index = !is_float(dtype_) && domain_.binding && std::isfinite(domain_.high - domain_.low);
  for (const double candidate : {value, -value, 1.0, value / 32, 0.0625}) {
    if (!is_index && offer(index, candidate, true)) return;
  }
  ordinary(index);
}

void Values::tie(int64_t index) {
  const double value = choices_.pick(
      {0.0, 0.0, -0.0, 1.0, 1.0, -1.0, -1.0, 2.0, -2.0, 0.5, -0.5, 1.5, -1.5, 2.5, 3.0, -3.0, 6.0});
  if (choices_.chance(0.25) || !offer(index, value, domain_.binding)) ordinary(index);
}

double Values::extreme_real() {
  const FloatFormat& format = info(dtype_).format;
  const double sign = choices_.chance(0.5) ? -1 : 1;
  if (!reach_.finite_only && format.specials != Specials::none &&
      choices_.chance(reach_.lone_operator ? 0.3 : 0.6)) {
    return format.specials == Specials::ieee && choices_.chance(0.6) ? sign * infinity : not_a_number;
  }
  // Near overflow and underflow, legal rewrites of a graph part ways.
  if (!reach_.lone_operator) return sign * std::min(format.max, choices_.pick({0x1p-7, 20.0, 100.0}));
  const double anywhere = std::ldexp(
      1 + choices_.fraction(), static_cast<int>(choices_.between(format.min_exponent, -format.min_exponent)));
  const double moderate = std::ldexp(1 + choices_.fraction(), static_cast<int>(choices_.between(-8, 8)));
  const double size =
      choices_.pick({format.max, format.min_normal(), format.min_subnormal(), 1 + format.epsilon(),
                     0.5 - (format.epsilon() / 4), (1 / format.epsilon()) + 1, 0x1p31, anywhere, anywhere,
                     moderate, moderate, moderate});
  return sign * std::min(size, format.max);
}

Int128 Values::extreme_integer() {
  const IntegerRange limits = IntegerRange::anything(dtype_);
  if (choices_.chance(0.4))
    return choices_.pick({limits.low, limits.low, limits.high, limits.low + 1, limits.high - 1});
  const Int128 edge = (Int128{1} << choices_.pick({7U, 8U, 15U, 16U, 24U, 31U, 31U, 32U, 53U, 63U})) +
                      choices_.between(-1, 1);
  return std::clamp(choices_.chance(0.3) ? -edge : edge, limits.low, limits.high);
}

void Values::extreme(int64_t index) {
  if (is_float(dtype_)) {
    if (!offer(index, extreme_real(), domain_.binding)) ordinary(index);
    return;
  }
  if (reach_.is_narrowed) return ordinary(index);
  const Int128 value = extreme_integer();
  if (!domain_.binding || allows(static_cast<double>(value))) return target_.set_integer(index, value);
  if (!offer(index, choices_.pick({low_, high_}), true)) ordinary(index);
}

}  // namespace opsmith
