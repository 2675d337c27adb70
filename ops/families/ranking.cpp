// Operators that pick the best elements.
#include <algorithm>
#include <numeric>

#include "numerics/leaf.h"
#include "numerics/movement.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

/// The top k of one line of uncertain values. `Range` is Interval or IntegerRange.
template <class Range>
class Ranking {
 public:
  Ranking(const std::vector<Range>& line, int64_t k, bool largest) : sign_(largest ? -1 : 1) {
    earliest_.reserve(line.size());
    latest_.reserve(line.size());
    for (int64_t index = 0; const Range& value : line) {
      earliest_.emplace_back(sign_ * (largest ? value.high : value.low), index);
      latest_.emplace_back(sign_ * (largest ? value.low : value.high), index++);
    }
    sorted_earliest_ = first_in_order(earliest_, k);
    sorted_latest_ = earliest_ == latest_ ? sorted_earliest_ : first_in_order(latest_, k);
  }

  /// The value at a place grows with each element, so it lies between those of the two extremes.
  std::vector<Range> values(int64_t k) const {
    std::vector<Range> values;
    for (int64_t place = 0; place < k; ++place) {
      const auto [low, high] =
          std::minmax({sign_ * sorted_earliest_[place].first, sign_ * sorted_latest_[place].first});
      values.push_back({low, high});
    }
    return values;
  }

  /// For each place, the first and the last element that could take it.
  std::vector<IntegerRange> indices(int64_t k) const {
    std::vector<IntegerRange> indices(k);
    if (earliest_ == latest_) {
      std::ranges::transform(sorted_earliest_, indices.begin(), IntegerRange::point, &Key::second);
      return indices;
    }
    const auto all = std::views::iota(int64_t{0}, std::ssize(earliest_));
    claim(indices, all, &IntegerRange::low);
    claim(indices, all | std::views::reverse, &IntegerRange::high);
    return indices;
  }

 private:
  /// Smaller keys come first, and so, among equal values, do lower indices.
  using Key = std::pair<decltype(Range::low), int64_t>;

  static std::vector<Key> first_in_order(std::vector<Key> keys, int64_t k) {
    std::ranges::nth_element(keys, keys.begin() + k);
    keys.resize(k);
    std::ranges::sort(keys);
    return keys;
  }

  /// Each element in turn takes the places that it could have and that are still free.
  void claim(std::vector<IntegerRange>& indices, auto order, Int128 IntegerRange::* end) const {
    const int64_t k = std::ssize(indices);
    Ints next_free = first_integers(k + 1);
    const auto free_from = [&](int64_t place) {
      while (next_free[place] != place) place = next_free[place] = next_free[next_free[place]];
      return place;
    };
    for (const int64_t index : order) {
      if (earliest_[index] > sorted_latest_[k - 1]) continue;
      const int64_t first =
          std::ranges::lower_bound(sorted_latest_, earliest_[index]) - sorted_latest_.begin();
      const int64_t past =
          std::ranges::upper_bound(sorted_earliest_, latest_[index]) - sorted_earliest_.begin();
      for (int64_t place = free_from(first); place < std::min(past, k); place = free_from(place)) {
        indices[place].*end = index;
        next_free[place] = place + 1;
      }
    }
  }

  int sign_;
  std::vector<Key> earliest_;
  std::vector<Key> latest_;
  std::vector<Key> sorted_earliest_;
  std::vector<Key> sorted_latest_;
};

struct TopK {
  int64_t extent = 0;
  int64_t inner = 0;
  int64_t k = 0;
  bool largest = true;
  bool sorted = true;
  bool gives_indices = false;

  void operator()(Intervals& out, std::span<const Intervals* const> in) const {
    if (in[0]->holds_integers()) return rank_lines(out, [&](int64_t i) { return in[0]->integer(i); });
    rank_lines(out, [&](int64_t i) { return in[0]->real(i); });
  }

  void rank_lines(Intervals& out, auto element) const {
    using Range = decltype(element(0));
    std::vector<Range> line(extent);
    for (int64_t which = 0; which * k < out.size(); ++which) {
      const auto position = [&](int64_t length, int64_t i) {
        return (((which / inner * length) + i) * inner) + (which % inner);
      };
      const auto write = [&](const auto& places) {
        auto any = places[0];
        for (const auto& place : places) any = hull(any, place);
        for (int64_t i = 0; i < k; ++i) out.set(position(k, i), sorted ? places[i] : any);
      };
      for (int64_t i = 0; i < extent; ++i) line[i] = element(position(extent, i));
      if constexpr (std::is_same_v<Range, Interval>) {
        // NaN has no place in the order, and a sort that meets one may misplace the other elements too.
        if (std::ranges::any_of(line, &Interval::may_be_nan)) {
          gives_indices ? write(std::vector(k, IntegerRange{0, extent - 1}))
                        : write(std::vector(k, Interval::anything()));
          continue;
        }
      }
      const Ranking ranking(line, k, largest);
      gives_indices ? write(ranking.indices(k)) : write(ranking.values(k));
    }
  }
};

void draw_top_k(Draw& draw) {
  Choices& choices = draw.choices();
  const Shape shape =
      draw.operand(0, {.min_rank = 1, .max_rank = 4, .may_be_empty = false, .axes = "axis", .share = 0.5});
  const int64_t extent = shape[draw.axis(std::ssize(shape))];
  draw.flag("largest");
  // Little can be said of each of several elements in an unknown order.
  const bool may_be_many = draw.flag("sorted", 0.9) || choices.chance(0.1);
  const int64_t k = choices.chance(0.15) ? extent : draw.extent(extent);
  draw.integers("K", {may_be_many ? k : 1});
}

Operator top_k() {
  return {
      .name = "TopK",
      .attribute_aliases = {{"k", "K"}},
      .draw = draw_top_k,
      .domain = keeps_values,
      .infer =
          [](const Call& call) {
            require(call.shape(1) == Shape{1}, "K must have shape [1], not {}", call.shape(1));
            const int64_t k = call.integer("K");
            Shape shape = call.shape();
            const int64_t extent = std::exchange(shape[call.axis(call.rank())], k);
            require(k >= 0 && k <= extent, "K is {}, but there are {} elements to choose from", k, extent);
            return Types{{call.dtype(), shape}, {DType::int64, shape}};
          },
      .reference =
          [](const Evaluation& x) {
            const int64_t axis = x.axis(x.rank());
            TopK top{x.shape()[axis], strides_of(x.shape())[axis], x.integer("K"), x.flag("largest"),
                     x.flag("sorted")};
            const Lazy values = whole(x.result(0), {x[0]}, top);
            top.gives_indices = true;
            return Lazies{values, whole(x.result(1), {x[0]}, top)};
          },
      // It sums nothing, but one NaN spoils a line as it would a sum.
      .terms = [](const Call& call) { return call.shape()[call.axis(call.rank())]; },
  };
}

/// Intersection over union, computed in `Real`. A box is four numbers.
template <class Real>
Real overlap(const double* a, const double* b, bool is_centred) {
  const auto span_of = [&](const double* box, int axis) -> std::pair<Real, Real> {
    const auto first = static_cast<Real>(box[axis]);
    const auto second = static_cast<Real>(box[axis + 2]);
    return is_centred ? std::pair(first - (second / 2), first + (second / 2)) : std::minmax({first, second});
  };
  Real shared = 1;
  Real area_a = 1;
  Real area_b = 1;
  for (const int axis : {0, 1}) {
    const auto [a_low, a_high] = span_of(a, axis);
    const auto [b_low, b_high] = span_of(b, axis);
    shared *= std::max<Real>(std::min(a_high, b_high) - std::max(a_low, b_low), 0);
    area_a *= a_high - a_low;
    area_b *= b_high - b_low;
  }
  return shared == 0 ? 0 : shared / (area_a + area_b - shared);
}

bool suppresses(const double* a, const double* b, bool is_centred, double threshold) {
  const double precise = overlap<double>(a, b, is_centred);
  const double error = std::abs(precise - overlap<float>(a, b, is_centred));
  if (!(error == 0 || std::abs(precise - threshold) > (4 * error) + 0x1p-21))
    fail<NoReference>("NonMaxSuppression: rounding decides whether two boxes overlap too much");
  return precise > threshold;
}

/// Boxes with high enough scores, best first. Of equal scores, ONNX's own tests take the lower index first.
Ints candidates(const Call& call, std::span<const double> scores) {
  const double threshold = call.has("score_threshold") ? call.real("score_threshold") : not_a_number;
  Ints boxes;
  for (int64_t box = 0; const double score : scores) {
    // The specification's text keeps a score that equals the threshold, and its reference drops it.
    if (std::isnan(score) || score == threshold)
      fail<NoReference>("NonMaxSuppression: it is unclear whether a score of {} passes", score);
    if (!(score < threshold)) boxes.push_back(box);
    ++box;
  }
  std::ranges::stable_sort(boxes, std::greater{}, [&](int64_t box) { return scores[box]; });
  return boxes;
}

/// A row of batch, class and box for each box that is kept.
Tensor selected_boxes(const Call& call) {
  require_rank(call, 0, 3, 3);
  require_rank(call, 1, 3, 3);
  const int64_t classes = call.shape(1)[1];
  const int64_t count = call.shape(1)[2];
  require(call.shape(0) == Shape{call.shape(1)[0], count, 4}, "boxes {} do not go with scores {}",
          call.shape(0), call.shape(1));
  const int64_t most = call.integer("max_output_boxes_per_class", 0);
  const double threshold = call.has("iou_threshold") ? call.real("iou_threshold") : 0;
  require(threshold >= 0 && threshold <= 1, "iou_threshold {} is not between 0 and 1", threshold);
  const bool is_centred = call.flag("center_point_box");
  const Reals boxes = call.contents(0).reals();
  const Reals scores = call.contents(1).reals();

  Ints rows;
  for (int64_t line = 0; line * count < std::ssize(scores); ++line) {
    const auto corners = [&](int64_t box) { return &boxes[((line / classes * count) + box) * 4]; };
    Ints kept;
    for (const int64_t box : candidates(call, std::span(scores).subspan(line * count, count))) {
      if (std::ssize(kept) >= most) break;
      const auto covers = [&](int64_t better) {
        return suppresses(corners(better), corners(box), is_centred, threshold);
      };
      if (std::ranges::none_of(kept, covers)) kept.push_back(box);
    }
    for (const int64_t box : kept) rows.insert(rows.end(), {line / classes, line % classes, box});
  }
  return Tensor::of_integers({DType::int64, {std::ssize(rows) / 3, 3}}, rows);
}

// Coordinates are small whole numbers and scores differ, so that neither rounding nor a tie decides.
void draw_non_max_suppression(Draw& draw) {
  Choices& choices = draw.choices();
  const bool is_centred = draw.flag("center_point_box");
  Shape shape = {draw.extent(3), choices.chance(0.03) ? 0 : draw.extent(48), 4};
  if (const Shape* wished = draw.wished_shape(0); wished != nullptr && wished->size() == 3) shape = *wished;
  const Tensor boxes({DType::float32, shape});
  for (int64_t i = 0; i < boxes.size(); ++i) {
    const bool is_second = i % 4 >= 2;
    const auto step = static_cast<double>(is_second ? choices.between(1, 8) : choices.between(-4, 4));
    boxes.set_real(
        i, is_second && !is_centred ? boxes.real(i - 2) + (choices.chance(0.2) ? -step : step) : step);
  }
  draw.fixed(0, boxes);
  const Tensor scores({DType::float32, draw.operand_shaped(1, {shape[0], draw.extent(4), shape[1]})});
  Ints order = first_integers(scores.size());
  choices.shuffle(order);
  for (int64_t i = 0; i < scores.size(); ++i)
    scores.set_real(i, static_cast<double>((2 * order[i]) + 1) /
                           static_cast<double>(std::bit_ceil(2 * order.size() + 8)));
  draw.fixed(1, scores);
  if (draw.includes(2, 0.95)) draw.integer("max_output_boxes_per_class", draw.extent(shape[1] + 2));
  if (draw.includes(3, 0.85)) draw.real("iou_threshold", static_cast<double>(choices.between(0, 8)) / 8);
  if (draw.includes(4)) draw.real("score_threshold", static_cast<double>(choices.between(-1, 3)) / 4);
}

Operator non_max_suppression() {
  return {
      .name = "NonMaxSuppression",
      .scalar_operands = {"max_output_boxes_per_class", "iou_threshold", "score_threshold"},
      .draw = draw_non_max_suppression,
      .infer = [](const Call& call) { return selected_boxes(call).type(); },
      .reference = [](const Evaluation& x) { return exactly(selected_boxes(x)); },
  };
}

}  // namespace

std::vector<Operator> ranking() { return {top_k(), non_max_suppression()}; }

}  // namespace opsmith::families
