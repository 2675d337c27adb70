#include "numerics/scans.h"

#include <algorithm>
#include <bit>

#include "numerics/conversion.h"
#include "numerics/integers.h"
#include "numerics/movement.h"
#include "numerics/simd/kernels.h"
#include "numerics/sums.h"

namespace opsmith {
namespace {

/// Partial products may leave the type's range in one order and not in another, so the factors above 1 and
/// those below it are multiplied apart: every partial product lies between the two.
class RealProduct {
 public:
  RealProduct(DType dtype, const Profile& profile)
      : accumulation_(profile, dtype, accumulator_of(dtype, profile)) {}

  void add(const Intervals& tile, int64_t i) {
    const Interval factor = tile.real(i);
    may_be_nan_ |= factor.may_be_nan;
    must_be_nan_ |= factor.must_be_nan();
    if (must_be_nan_) return;
    const double least = std::max({factor.low, -factor.high, 0.0});
    const double most = std::max(-factor.low, factor.high);
    has_zero_ |= most == 0;
    large_ = {std::min(large_.low * std::max(least, 1.0), std::numeric_limits<double>::max()),
              large_.high * std::max(most, 1.0)};
    const double min_normal = accumulation_.partial.min_normal;
    // Below the normal range, an error no longer shrinks with the product.
    small_ = {small_.low < min_normal ? 0 : small_.low * std::min(least, 1.0),
              std::max(small_.high * std::min(most, 1.0), min_normal)};
    odd_ = least == most ? odd_ * odd_part(most) : infinity;
    const bool may_keep = factor.high > 0 || most == 0;
    const bool may_flip = factor.low < 0;
    std::tie(positive_, negative_) = std::pair((positive_ && may_keep) || (negative_ && may_flip),
                                               (negative_ && may_keep) || (positive_ && may_flip));
    ++count_;
  }

  Interval result() const {
    if (must_be_nan_) return Interval::point(not_a_number);
    const Rounding& partial = accumulation_.partial;
    // (1 + u)^n <= 1 / (1 - n u)
    const double error = odd_ < partial.whole_range ? 0 : (count_ + 1) * accumulation_.unit;
    const double down = std::max(1 - error, 0.0);
    const bool overflows = !(large_.high / down <= partial.format.max);
    const bool vanishes = small_.low * down < partial.min_normal;
    const double least = vanishes ? 0 : large_.low * small_.low * down;
    double most = overflows ? infinity : large_.high * small_.high / down;
    if (has_zero_) most = 0;
    return {negative_ ? -most : least, positive_ ? most : -least, may_be_nan_ || (overflows && vanishes)};
  }

 private:
  /// The significand without its trailing zeros.
  static double odd_part(double size) {
    constexpr uint64_t implicit_bit = uint64_t{1} << 52U;
    const uint64_t significand = (std::bit_cast<uint64_t>(size) % implicit_bit) | implicit_bit;
    return static_cast<double>(significand >> static_cast<unsigned>(std::countr_zero(significand)));
  }

  Accumulation accumulation_;
  Interval large_{1, 1};
  Interval small_{1, 1};
  double odd_ = 1;  ///< While this fits the significand, no partial product is rounded.
  double count_ = 0;
  bool positive_ = true;
  bool negative_ = false;
  bool has_zero_ = false;
  bool may_be_nan_ = false;
  bool must_be_nan_ = false;
};

class IntegerProduct {
 public:
  explicit IntegerProduct(DType dtype) : type_(dtype) {}

  void add(const Intervals& tile, int64_t i) {
    const IntegerRange factor = tile.integer(i);
    total_ = type_.multiply(total_, factor);
    const Int128 size = std::max({-factor.low, factor.high, Int128{1}});
    if (type_.anything().low < 0 && !overflows()) reach_ *= size;
  }

  IntegerRange result() const { return overflows() ? type_.anything() : total_; }

 private:
  bool overflows() const { return reach_ > type_.anything().high; }

  IntegerArithmetic type_;
  IntegerRange total_ = IntegerRange::point(1);
  Int128 reach_ = 1;  ///< Of any partial product of a signed type.
};

class IntegerTotal {
 public:
  explicit IntegerTotal(DType dtype) : type_(dtype) {}

  void add(const Intervals& tile, int64_t i) { sum_.add(tile.integer(i)); }
  IntegerRange result() const { return sum_.result(type_); }

 private:
  IntegerArithmetic type_;
  IntegerSum sum_;
};

/// The positions that may hold the first maximum of the ranges so far.
template <auto element>
class FirstMaximum {
 public:
  void add(const Intervals& tile, int64_t i) {
    const auto value = std::invoke(element, tile, i);
    if constexpr (requires { value.may_be_nan; }) unordered_ |= value.may_be_nan;
    if (count_ == 0 || value.high > floor_) contenders_.emplace_back(count_, value.high);
    if (count_ == 0 || value.low > floor_) floor_ = value.low;
    ++count_;
  }

  IntegerRange result() const {
    if (unordered_) return {0, count_ - 1};
    const auto reaches = [&](const auto& contender) { return contender.second >= floor_; };
    return {std::ranges::find_if(contenders_, reaches)->first,
            std::ranges::find_last_if(contenders_, reaches).front().first};
  }

 private:
  using Number = decltype(std::invoke(element, std::declval<Intervals>(), 0).low);

  Number floor_{};  ///< The maximum is at least this.
  /// Those that may exceed all before them, each with its highest value.
  std::vector<std::pair<int64_t, Number>> contenders_;
  int64_t count_ = 0;
  bool unordered_ = false;
};

/// Feeds each row of a matrix to a copy of `start`. Gives its result after each element or, if the shape has
/// no room for that, after each row.
template <class State>
class RowFold final : public WholeSource {
 public:
  RowFold(TensorType type, const Lazy& rows, State start)
      : WholeSource(std::move(type), {rows}), start_(std::move(start)) {
    rows->note({.computed_with = true});
  }

 private:
  void compute_all(Intervals& all) override {
    Source& rows = *operands()[0];
    const bool is_running = size() == rows.size();
    const int64_t length = rows.shape().back();
    State state = start_;
    int64_t written = 0;
    int64_t column = 0;
    rows.scan(0, rows.size(), [&](int64_t, const Intervals& tile) {
      for (int64_t i = 0; i < tile.size(); ++i) {
        state.add(tile, i);
        column = column + 1 == length ? 0 : column + 1;
        if (is_running || column == 0) all.set(written++, state.result());
        if (column == 0) state = start_;
      }
    });
    while (written < size()) all.set(written++, start_.result());
  }

  State start_;
};

/// A matrix with a row for each line through those axes.
Lazy as_rows(const Lazy& x, const Ints& axes) {
  Ints order = first_integers(x->rank());
  std::ranges::stable_partition(order, [&](int64_t axis) { return !std::ranges::contains(axes, axis); });
  int64_t length = 1;
  for (const int64_t axis : axes) length *= x->shape()[axis];
  return reshaped(transposed(x, order), {element_count(reduced_shape(x->shape(), axes)), length});
}

/// The inverse of `as_rows`, for one axis.
Lazy from_rows(const Lazy& rows, const Shape& shape, int64_t axis) {
  const int64_t inner = strides_of(shape)[axis];
  const Lazy blocks = reshaped(rows, {rows->shape()[0] / inner, inner, shape[axis]});
  return reshaped(transposed(blocks, {0, 2, 1}), shape);
}

template <class State>
Lazy fold_rows(TensorType type, const Lazy& rows, State start) {
  return std::make_shared<RowFold<State>>(std::move(type), rows, std::move(start));
}

Lazy products_of_rows(const Shape& shape, const Lazy& rows, const Profile& profile) {
  const DType dtype = rows->dtype();
  if (is_integer(dtype)) return fold_rows({dtype, shape}, rows, IntegerProduct(dtype));
  return convert(fold_rows({DType::float64, shape}, rows, RealProduct(dtype, profile)), dtype, profile);
}

class RunningRealSum final : public WholeSource {
 public:
  RunningRealSum(const Lazy& rows, const Profile& profile)
      : WholeSource(rows->type(), {rows}),
        accumulation_(profile, dtype(), accumulator_of(dtype(), profile)),
        factors_(profile.factors) {
    rows->note({.computed_with = true});
  }

  std::optional<InnerSum> inner_sum() const override { return worst_; }

 private:
  void compute_all(Intervals& all) override {
    simd::Sums sums(size());
    operands()[0]->scan(0, size(), [&](int64_t start, const Intervals& tile) {
      const Run places{start, tile.size()};
      simd::accumulate(sums, tile, {&places, 1});
    });
    for (int64_t row = 0, length = shape().back(); row < size(); row += length) {
      for (int64_t i = row + 1; i < row + length; ++i) {
        const Interval before = sums.exact.real(i - 1);
        const Interval term = sums.exact.real(i);
        sums.exact.set(i, Interval{before.low + term.low, before.high + term.high,
                                   before.may_be_nan || term.may_be_nan});
        sums.magnitude[i] += sums.magnitude[i - 1];
        sums.quantum[i] = std::min(sums.quantum[i], sums.quantum[i - 1]);
        sums.terms[i] += sums.terms[i - 1];
      }
    }
    if (factors_ && use().scaled) simd::allow_scaled_terms(sums, accumulation_);
    simd::finish(all, sums, accumulation_, worst_);
  }

  Accumulation accumulation_;
  bool factors_;
  InnerSum worst_;
};

}  // namespace

Lazy reduce_product(const Lazy& x, const Ints& axes, const Profile& profile) {
  return products_of_rows(reduced_shape(x->shape(), axes), as_rows(x, axes), profile);
}

Lazy running_sum(const Lazy& x, int64_t axis, const Profile& profile) {
  const Lazy rows = as_rows(x, {axis});
  const Lazy sums = is_integer(x->dtype()) ? fold_rows(rows->type(), rows, IntegerTotal(x->dtype()))
                                           : std::make_shared<RunningRealSum>(rows, profile);
  return from_rows(sums, x->shape(), axis);
}

Lazy running_product(const Lazy& x, int64_t axis, const Profile& profile) {
  const Lazy rows = as_rows(x, {axis});
  return from_rows(products_of_rows(rows->shape(), rows, profile), x->shape(), axis);
}

Lazy first_maximum(const Lazy& x, int64_t axis) {
  const TensorType type{DType::int64, reduced_shape(x->shape(), {axis})};
  const Lazy rows = as_rows(x, {axis});
  return is_integer(x->dtype()) ? fold_rows(type, rows, FirstMaximum<&Intervals::integer>())
                                : fold_rows(type, rows, FirstMaximum<&Intervals::real>());
}

}  // namespace opsmith
