#include "oracle/comparison.h"

#include <algorithm>
#include <cstring>

#include "graph/minifloat.h"
#include "numerics/leaf.h"

namespace opsmith {
namespace {

/// The median of a sample of the finite magnitudes other than zero.
double typical_magnitude(const Tensor& tensor) {
  constexpr int64_t samples = 127;
  const int64_t size = tensor.size();
  std::vector<double> sizes;
  sizes.reserve(samples);
  for (int64_t i = 0; i < std::min(size, samples); ++i) {
    // A large prime stride, so that no axis lines up with it.
    const double value = std::abs(tensor.real(size <= samples ? i : i * 2147483647 % size));
    if (value > 0 && value < infinity) sizes.push_back(value);
  }
  if (sizes.empty()) return 0;
  std::ranges::nth_element(sizes, sizes.begin() + (std::ssize(sizes) / 2));
  return sizes[sizes.size() / 2];
}

bool contains(const Intervals& allowed, const Intervals& got, int64_t i) {
  return got.holds_integers() ? allowed.integer(i).contains(got.integer(i))
                              : allowed.real(i).contains(got.real(i).low);
}

}  // namespace

Comparison::Comparison(std::string name, Lazy allowed, const Tensor& got, bool measures_ulp)
    : name_(std::move(name)), allowed_(std::move(allowed)), got_(exactly(got)), measures_ulp_(measures_ulp) {
  if (!is_float(got.dtype())) return;
  const DTypeInfo& type = info(got.dtype());
  const double typical = typical_magnitude(got);
  const double ulp = std::max(typical * type.format.epsilon(), type.format.min_subnormal());
  // Widths are twice the distance that they allow.
  pinned_width_ = 2 * std::max(typical / 100, 4 * ulp);
  sharp_width_ = 2 * (type.bits <= 16 ? 2 : 32) * ulp;
}

void Comparison::advance(int64_t start) {
  const Run run{start, std::min(tile_size, got_->size() - start)};
  const Tile allowed = allowed_->read(run);
  const Tile got = got_->read(run);
  if (got->holds_integers()) {
    count_integers(*allowed, *got);
  } else {
    const double max = is_float(got_->dtype()) ? info(got_->dtype()).format.max : 1;
    simd::tally(tally_, *allowed, *got, max, pinned_width_, sharp_width_);
  }
  if (tally_.wrong > 0 && !first_) find_mismatch(start, *allowed, *got);
  if (measures_ulp_ && is_float(got_->dtype())) measure_ulp(*allowed, *got);
}

void Comparison::count_integers(const Intervals& allowed, const Intervals& got) {
  const auto is_what_came = [&](const double* ends) {
    return std::memcmp(ends, got.low(), got.size() * sizeof(double)) == 0;
  };
  if (is_what_came(allowed.low()) && is_what_came(allowed.high())) {
    tally_.pinned += got.size();
    tally_.sharp += got.size();
    return;
  }
  // A byte may be a quantised number, which is as good as pinned when it can be off by one.
  const int slack = info(got_->dtype()).bits == 8 ? 3 : 0;
  for (int64_t i = 0; i < got.size(); ++i) {
    const IntegerRange range = allowed.integer(i);
    tally_.wrong += contains(allowed, got, i) ? 0 : 1;
    tally_.pinned += range.high - range.low <= slack ? 1 : 0;
    tally_.sharp += range.is_point() ? 1 : 0;
  }
}

void Comparison::find_mismatch(int64_t start, const Intervals& allowed, const Intervals& got) {
  int64_t i = 0;
  while (contains(allowed, got, i)) ++i;
  const auto text = [i](const Intervals& tile) {
    return tile.holds_integers() ? to_string(tile.integer(i)) : to_string(tile.real(i));
  };
  first_ = Mismatch{name_, coordinates_of(start + i, got_->shape()), text(got), text(allowed)};
}

void Comparison::measure_ulp(const Intervals& allowed, const Intervals& got) {
  for (int64_t i = 0; i < got.size(); ++i) {
    // Bounds widen evenly about the true value; where they reach zero, its ULP is unknown.
    const Interval bounds = allowed.real(i);
    const double truth = (bounds.low / 2) + (bounds.high / 2);
    const double error = std::abs(got.real(i).low - truth);
    if (std::isfinite(error) && !bounds.contains(0)) {
      worst_ulp_ = std::max(worst_ulp_, error / ulp_at(truth, info(got_->dtype()).format));
    }
  }
}

std::optional<Mismatch> Comparison::mismatch() const {
  std::optional<Mismatch> mismatch = first_;
  if (mismatch) mismatch->count = tally_.wrong;
  return mismatch;
}

}  // namespace opsmith
