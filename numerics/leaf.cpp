#include "numerics/leaf.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "numerics/elementwise.h"
#include "numerics/simd/kernels.h"

namespace opsmith {
namespace {

template <class Word>
void collect(const std::byte* bytes, Request request, std::byte* staging) {
  const auto* const from = reinterpret_cast<const Word*>(bytes);
  auto* to = reinterpret_cast<Word*>(staging);
  for (const Run& run : request) {
    if (run.step == 1) {
      to = std::copy_n(from + run.start, run.count, to);
    } else if (run.step == 0) {
      to = std::fill_n(to, run.count, from[run.start]);
    } else {
      for (int64_t i = 0; i < run.count; ++i) *to++ = from[run.start + (i * run.step)];
    }
  }
}

class Leaf final : public Source {
 public:
  Leaf(Tensor tensor, bool flushes)
      : Source(tensor.type(), {}),
        tensor_(std::move(tensor)),
        bytes_(tensor_.bytes().data()),
        flushes_(flushes) {
    never_store();
  }

 private:
  Tile compute(Request request) override {
    const auto tile = new_tile(dtype(), size_of(request));
    if (simd::decodes(dtype())) {
      const bool may_flush = flushes_ && use().computed_with && is_float(dtype());
      simd::decode(*tile, dtype(), contiguous(request), may_flush ? info(dtype()).format.min_normal() : 0);
      return tile;
    }
    int64_t at = 0;
    for (const Run& run : request) {
      for (int64_t i = 0, position = run.start; i < run.count; ++i, position += run.step) {
        if (tile->holds_integers()) {
          tile->set(at++, IntegerRange::point(tensor_.integer(position)));
        } else {
          tile->set(at++, Interval::point(tensor_.real(position)));
        }
      }
    }
    return tile;
  }

  /// The requested elements side by side, in the tensor's own encoding.
  const std::byte* contiguous(Request request) const {
    const int width = info(dtype()).bits / 8;
    if (request.size() == 1 && request[0].step == 1) return bytes_ + (request[0].start * width);
    alignas(64) thread_local std::array<std::byte, tile_size * sizeof(uint64_t)> staging;
    if (width == 1) collect<uint8_t>(bytes_, request, staging.data());
    if (width == 2) collect<uint16_t>(bytes_, request, staging.data());
    if (width == 4) collect<uint32_t>(bytes_, request, staging.data());
    if (width == 8) collect<uint64_t>(bytes_, request, staging.data());
    return staging.data();
  }

  Tensor tensor_;
  const std::byte* bytes_;
  bool flushes_;
};

}  // namespace

Lazy exactly(Tensor tensor) { return std::make_shared<Leaf>(std::move(tensor), false); }

Lazy given(Tensor tensor, const Profile& profile) {
  return std::make_shared<Leaf>(std::move(tensor), profile.flushes_subnormals);
}

Lazy observed(Tensor tensor, const Profile& profile) {
  Lazy leaf = given(std::move(tensor), profile);
  if (!profile.keeps_wide || !is_float(leaf->dtype()) || info(leaf->dtype()).bits < 16) return leaf;
  // A consumer that it is fused into may also have computed it again, with another rounding.
  Rounding rounding(profile, leaf->dtype());
  rounding.relative += info(accumulator_of(leaf->dtype(), portable_profile())).format.epsilon();
  return map(leaf->dtype(), {leaf}, [rounding](Intervals& out, TileOperands in) {
    simd::unary(simd::Unary::unround, out, *in[0], &rounding);
  });
}

Lazy scalar(DType dtype, double value) { return exactly(Tensor::filled({dtype, {}}, value)); }

}  // namespace opsmith
