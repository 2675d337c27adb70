#pragma once

#include <optional>
#include <string>

#include "numerics/lazy.h"
#include "numerics/simd/kernels.h"
#include "oracle/mismatch.h"

namespace opsmith {

/// Holds one output against its intervals, a tile at a time.
class Comparison {
 public:
  Comparison(std::string name, Lazy allowed, const Tensor& got, bool measures_ulp);

  /// Takes the tile that begins at `start`.
  void advance(int64_t start);

  const simd::Tally& tally() const { return tally_; }
  double worst_ulp() const { return worst_ulp_; }
  /// Its first wrong element.
  std::optional<Mismatch> mismatch() const;

 private:
  void count_integers(const Intervals& allowed, const Intervals& got);
  void find_mismatch(int64_t start, const Intervals& allowed, const Intervals& got);
  void measure_ulp(const Intervals& allowed, const Intervals& got);

  std::string name_;
  Lazy allowed_;
  Lazy got_;
  bool measures_ulp_;
  double pinned_width_ = 0;
  double sharp_width_ = 0;
  simd::Tally tally_;
  double worst_ulp_ = 0;
  std::optional<Mismatch> first_;
};

}  // namespace opsmith
