// Concrete values: reading them as intervals, and holding them against intervals.
#include "numerics/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "numerics/simd/points.cpp"
#include <hwy/cache_control.h>
#include <hwy/foreach_target.h>

#include "numerics/simd/lanes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace opsmith::simd::HWY_NAMESPACE {
namespace {

/// Calls `put(vector, position)` for the elements, reading none past the last.
template <class Element, class Put>
HWY_INLINE void for_elements(const std::byte* bytes, int64_t size, Put put) {
  constexpr Rebind<Element, decltype(d)> de;
  const auto* const elements = reinterpret_cast<const Element*>(bytes);
  int64_t i = 0;
  for (; i + lanes <= size; i += lanes) {
    // The processor's own prefetching stops at each page, which is about a tile.
    hwy::Prefetch(elements + i + tile_size);
    put(LoadU(de, elements + i), i);
  }
  if (i < size) put(LoadN(de, elements + i, size - i), i);
}

}  // namespace

void decode(Intervals& out, DType dtype, const std::byte* bytes, double flush_below) {
  constexpr Rebind<float, decltype(d)> d32;
  const Planes tile(out);
  const auto real = [&](V x, int64_t i) HWY_ATTR {
    const M tiny = Lt(Abs(x), all(flush_below));
    tile.store({IfThenElse(tiny, Min(x, Zero(d)), x), IfThenElse(tiny, Max(x, Zero(d)), x), IsNaN(x)}, i);
  };
  const auto single = [&](auto x, int64_t i) HWY_ATTR { real(PromoteTo(d, x), i); };
  const auto half = [&](auto x, int64_t i) HWY_ATTR { single(PromoteTo(d32, x), i); };
  const auto integer = [&](auto x, int64_t i)
                           HWY_ATTR { tile.store({BitCast(d, x), BitCast(d, x), none()}, i); };
  const auto narrow = [&](auto x, int64_t i) HWY_ATTR {
    integer(
        PromoteTo(Rebind<hwy::If<hwy::IsSigned<TFromV<decltype(x)>>(), int64_t, uint64_t>, decltype(d)>(), x),
        i);
  };
  const auto byte = [&](auto x, int64_t i)
                        HWY_ATTR { single(PromoteTo(Rebind<int32_t, decltype(d)>(), x), i); };
  const int64_t size = out.size();
  switch (dtype) {
    case DType::float64:
      return for_elements<double>(bytes, size, real);
    case DType::float32:
      return for_elements<float>(bytes, size, single);
    case DType::boolean:
      return for_elements<uint8_t>(bytes, size, byte);
    case DType::int8:
      return for_elements<int8_t>(bytes, size, narrow);
    case DType::uint8:
      return for_elements<uint8_t>(bytes, size, narrow);
    case DType::int16:
      return for_elements<int16_t>(bytes, size, narrow);
    case DType::uint16:
      return for_elements<uint16_t>(bytes, size, narrow);
    case DType::int32:
      return for_elements<int32_t>(bytes, size, narrow);
    case DType::uint32:
      return for_elements<uint32_t>(bytes, size, narrow);
    case DType::bfloat16:
      return for_elements<hwy::bfloat16_t>(bytes, size, half);
    case DType::float16:
      return for_elements<uint16_t>(bytes, size, [&](auto bits, int64_t i) HWY_ATTR {
        const V x = PromoteTo(d, PromoteTo(d32, BitCast(Rebind<hwy::float16_t, decltype(d)>(), bits)));
        if (HWY_TARGET <= HWY_AVX2 && HWY_ARCH_X86) return real(x, i);
        // Without conversion instructions, Highway reads the top exponent as an ordinary one.
        const V special = IfThenElse(Eq(Abs(x), all(0x1p16)), CopySign(all(infinity), x), all(not_a_number));
        real(IfThenElse(And(Ge(Abs(x), all(0x1p16)), IsFinite(x)), special, x), i);
      });
    default:
      return for_elements<uint64_t>(bytes, size, integer);
  }
}

void tally(Tally& counts, const Intervals& allowed, const Intervals& got, double max, double pinned_width,
           double sharp_width) {
  const Planes tile(allowed);
  const double* const values = got.low();
  const int64_t size = allowed.size();
  const auto one = Set(du, 1);
  auto right = Zero(du);
  auto nans = Zero(du);
  auto pinned = Zero(du);
  auto sharp = Zero(du);
  const auto count_lanes = [&](int64_t i, M live) HWY_ATTR {
    const auto count = [&](auto& total, M mask) HWY_ATTR {
      total = MaskedAddOr(total, RebindMask(du, And(live, mask)), total, one);
    };
    const Bounds bounds = tile.load(i);
    const V value = LoadU(d, values + i);
    const M overflows = Or(Gt(bounds.low, all(max)), Lt(bounds.high, all(-max)));
    const V width = IfThenZeroElse(overflows, Sub(bounds.high, bounds.low));
    count(right, Or(And(Le(bounds.low, value), Le(value, bounds.high)), And(bounds.nan, IsNaN(value))));
    count(nans, must_be_nan(bounds));
    count(pinned, Le(width, all(pinned_width)));
    count(sharp, Le(width, all(sharp_width)));
  };
  int64_t i = 0;
  for (; i + lanes <= size; i += lanes) count_lanes(i, Not(none()));
  if (i < size) count_lanes(i, FirstN(d, size - i));
  const auto total = [](auto parts) HWY_ATTR { return static_cast<int64_t>(ReduceSum(du, parts)); };
  counts.wrong += size - total(right);
  counts.must_be_nan += total(nans);
  counts.pinned += total(pinned);
  counts.sharp += total(sharp);
}

}  // namespace opsmith::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace opsmith::simd {

HWY_EXPORT(decode);
HWY_EXPORT(tally);

bool decodes(DType dtype) { return info(dtype).bits >= (is_float(dtype) ? 16 : 8); }

void decode(Intervals& out, DType dtype, const std::byte* elements, double flush_below) {
  HWY_DYNAMIC_DISPATCH(decode)(out, dtype, elements, flush_below);
}

void tally(Tally& counts, const Intervals& allowed, const Intervals& got, double max, double pinned_width,
           double sharp_width) {
  HWY_DYNAMIC_DISPATCH(tally)(counts, allowed, got, max, pinned_width, sharp_width);
}

}  // namespace opsmith::simd
#endif
