#include "numerics/products.h"

#include <cblas.h>

#include <algorithm>
#include <mutex>
#include <numeric>

#include "numerics/integers.h"
#include "numerics/movement.h"
#include "numerics/simd/kernels.h"

namespace opsmith {
namespace {

/// Elements in a panel of an operand or of the result: large enough for the BLAS, and a few megabytes.
constexpr int64_t panel_size = int64_t{1} << 19;
constexpr int64_t shortest_panel = 128;

/// Rows of the left operand, or columns of the right one, as midpoints and radii.
struct Panel {
  enum Hazard : uint8_t { safe, infinite, nan };

  /// `count` lines of `length` elements, from line `first` on.
  Panel(Source& lines, int64_t first, int64_t count, int64_t length)
      : middle(count * length), size(count * length), totals(count), hazards(count, safe) {
    const StridedMap to_line({count, length}, {1, 0});
    std::vector<Run> places;
    lines.scan(first * length, count * length, [&](int64_t start, const Intervals& tile) {
      start -= first * length;
      places.clear();
      to_line.for_each_run({start, tile.size()}, [&](const Run& run) { places.push_back(run); });
      simd::accumulate(totals, tile, places);
      put(start, tile, length);
    });
  }

  void put(int64_t at, const Intervals& tile, int64_t length) {
    const auto [bottoms, tops] = std::pair(tile.low(), tile.high());
    const bool are_points = std::equal(bottoms, bottoms + tile.size(), tops);
    if (!are_points) radius.resize(middle.size());
    for (int64_t i = 0, end = tile.size(); i < end; ++i, ++at) {
      const double low = bottoms[i];
      const double high = tops[i];
      if (!std::isfinite(low) || !std::isfinite(high)) [[unlikely]] {
        hazards[at / length] = std::max(hazards[at / length], std::isnan(low) ? nan : infinite);
        continue;
      }
      size[at] = std::max(std::abs(low), std::abs(high));
      const double centre = middle[at] = low == high ? low : (low / 2) + (high / 2);
      if (!are_points) radius[at] = std::max(high - centre, centre - low);
    }
  }

  int64_t count() const { return totals.exact.size(); }

  std::vector<double> middle;
  std::vector<double> size;
  std::vector<double> radius;  ///< Empty if every element is a point.
  simd::Sums totals;           ///< Of each line.
  std::vector<Hazard> hazards;
};

/// out += rows * columns^T
void multiply_add(double* out, const std::vector<double>& rows, const std::vector<double>& columns, int64_t m,
                  int64_t n) {
  // Jobs are the unit of parallelism.
  static std::once_flag single_threaded;
  std::call_once(single_threaded, openblas_set_num_threads, 1);
  if (rows.empty() || columns.empty()) return;
  const auto k = static_cast<int>(std::ssize(rows) / m);
  cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, static_cast<int>(m), static_cast<int>(n), k, 1,
              rows.data(), k, columns.data(), k, 1, out, static_cast<int>(n));
}

/// Takes rows [batch, M, K] and columns [batch, N, K].
class MatrixProduct final : public WholeSource {
 public:
  MatrixProduct(const Lazy& rows, const Lazy& columns, const Profile& profile, Zeros zeros)
      : WholeSource({rows->dtype(), {rows->shape()[0], rows->shape()[1], columns->shape()[1]}},
                    {rows, columns}),
        accumulation_(profile, dtype(), accumulator_of(dtype(), profile)),
        folds_scales_(profile.folds_scales),
        zeros_(zeros) {
    for (const Lazy& operand : operands()) operand->note({.computed_with = true});
  }

  std::optional<InnerSum> inner_sum() const override { return worst_; }

 private:
  void compute_all(Intervals& all) override {
    const int64_t m = shape()[1];
    const int64_t n = shape()[2];
    const int64_t k = operands()[0]->shape()[2];
    const int64_t width = std::min(n, std::max(4 * shortest_panel, 8 * panel_size / std::max<int64_t>(k, 1)));
    const int64_t height = std::max(shortest_panel, panel_size / std::max(k, width));
    for (int64_t batch = 0; batch < shape()[0]; ++batch) {
      for (int64_t column = 0; column < n; column += width) {
        const Panel columns(*operands()[1], (batch * n) + column, std::min(width, n - column), k);
        for (int64_t row = 0; row < m; row += height) {
          const Panel rows(*operands()[0], (batch * m) + row, std::min(height, m - row), k);
          const Intervals block = product(rows, columns);
          for (int64_t i = 0; i < rows.count(); ++i) {
            all.copy((((batch * m) + row + i) * n) + column, block, i * columns.count(), columns.count());
          }
        }
      }
    }
  }

  Intervals product(const Panel& a, const Panel& b) {
    const int64_t m = a.count();
    const int64_t n = b.count();
    simd::Sums sums(m * n);
    double* const middle = sums.exact.low();
    double* const radius = sums.exact.high();
    multiply_add(middle, a.middle, b.middle, m, n);
    multiply_add(radius, a.radius, b.size, m, n);
    multiply_add(radius, a.size, b.radius, m, n);
    multiply_add(sums.magnitude.data(), a.size, b.size, m, n);
    for (int64_t i = 0, at = 0; i < m; ++i) {
      for (int64_t j = 0; j < n; ++j, ++at) {
        const double terms = std::min(a.totals.terms[i], b.totals.terms[j]);
        sums.exact.set(at, bounds(middle[at], radius[at], a, i, b, j));
        if (terms == 0) continue;
        sums.terms[at] = terms + 1;  // Together, the products' roundings err like one more addition.
        sums.quantum[at] = a.totals.quantum[i] * b.totals.quantum[j];
      }
    }
    if (folds_scales_ && use().scaled) simd::allow_scaled_terms(sums, accumulation_);
    Intervals block(dtype(), m * n);
    simd::finish(block, sums, accumulation_, worst_);
    return block;
  }

  Interval bounds(double middle, double radius, const Panel& a, int64_t i, const Panel& b, int64_t j) const {
    const Panel::Hazard hazard = std::max(a.hazards[i], b.hazards[j]);
    if (hazard == Panel::safe)
      return {middle - radius, middle + radius, (a.totals.exact.nan()[i] | b.totals.exact.nan()[j]) != 0};
    const bool reaches = a.hazards[i] == Panel::nan || (hazard == Panel::nan && zeros_ == Zeros::multiplied);
    return reaches ? Interval::point(not_a_number) : Interval::anything();
  }

  Accumulation accumulation_;
  bool folds_scales_;
  Zeros zeros_;
  InnerSum worst_;
};

/// The same for integers, exactly.
class IntegerProduct final : public WholeSource {
 public:
  IntegerProduct(const Lazy& rows, const Lazy& columns)
      : WholeSource({rows->dtype(), {rows->shape()[0], rows->shape()[1], columns->shape()[1]}},
                    {rows, columns}),
        length_(rows->shape()[2]) {}

 private:
  struct Lines {
    Lines(Source& source, int64_t start, int64_t count) {
      source.scan(start, count, [&](int64_t, const Intervals& tile) {
        for (int64_t i = 0; i < tile.size(); ++i) {
          const IntegerRange& range = ranges.emplace_back(tile.integer(i));
          are_small = are_small && range.is_point() &&
                      range.low == small.emplace_back(static_cast<int16_t>(range.low));
          if (are_small) largest = std::max<int64_t>(largest, std::abs(small.back()));
        }
      });
    }

    std::vector<IntegerRange> ranges;
    std::vector<int16_t> small;
    bool are_small = true;  ///< As quantised numbers are.
    int64_t largest = 0;
  };

  void compute_all(Intervals& all) override {
    const int64_t m = shape()[1];
    const int64_t n = shape()[2];
    const int64_t height = std::max<int64_t>(tile_size / std::max<int64_t>(length_, 1), 1);
    const IntegerArithmetic type(dtype());
    for (int64_t batch = 0, at = 0; batch < shape()[0]; ++batch) {
      const Lines columns(*operands()[1], batch * n * length_, n * length_);
      for (int64_t row = 0; row < m; row += height) {
        const int64_t count = std::min(height, m - row);
        const Lines rows(*operands()[0], ((batch * m) + row) * length_, count * length_);
        const bool cannot_overflow = rows.are_small && columns.are_small &&
                                     Int128{rows.largest * columns.largest} * length_ <=
                                         std::min<Int128>(type.anything().high, INT32_MAX);
        for (int64_t i = 0; i < count; ++i) {
          for (int64_t j = 0; j < n; ++j)
            all.set(at++,
                    cannot_overflow ? small_sum(rows, i, columns, j) : any_sum(rows, i, columns, j, type));
        }
      }
    }
  }

  IntegerRange small_sum(const Lines& a, int64_t i, const Lines& b, int64_t j) const {
    const int16_t* const row = a.small.data() + (i * length_);
    return IntegerRange::point(std::inner_product(row, row + length_, b.small.data() + (j * length_), 0));
  }

  IntegerRange any_sum(const Lines& a, int64_t i, const Lines& b, int64_t j,
                       const IntegerArithmetic& type) const {
    IntegerSum sum;
    for (int64_t k = 0; k < length_; ++k)
      sum.add(type.multiply(a.ranges[(i * length_) + k], b.ranges[(j * length_) + k]));
    return sum.result(type);
  }

  int64_t length_;
};

Shape with_last(Shape batch, std::initializer_list<int64_t> extents) {
  batch.insert(batch.end(), extents);
  return batch;
}

}  // namespace

Lazy matrix_product(const Lazy& a, const Lazy& b, const Profile& profile, Zeros zeros) {
  const Shape a_batch(a->shape().begin(), a->shape().end() - 2);
  const Shape b_batch(b->shape().begin(), b->shape().end() - 2);
  const Shape batch = broadcast_shapes(a_batch, b_batch);
  const int64_t m = a->shape()[a->rank() - 2];
  const int64_t k = a->shape().back();
  const int64_t n = b->shape().back();
  const Shape shape = with_last(batch, {m, n});

  // Against one matrix, the batch is just more rows.
  const int64_t count = element_count(batch);
  const bool shared = element_count(b_batch) == 1;
  const Lazy rows =
      reshaped(broadcast(a, with_last(batch, {m, k})), shared ? Shape{1, count * m, k} : Shape{count, m, k});
  const Lazy matrices =
      shared ? reshaped(b, {1, k, n}) : reshaped(broadcast(b, with_last(batch, {k, n})), {count, k, n});
  const Lazy columns = transposed(matrices, {0, 2, 1});
  if (is_integer(a->dtype())) return reshaped(std::make_shared<IntegerProduct>(rows, columns), shape);
  return reshaped(std::make_shared<MatrixProduct>(rows, columns, profile, zeros), shape);
}

}  // namespace opsmith
