#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "graph/shape.h"

namespace opsmith {

/// Evenly spaced row-major positions in a tensor.
struct Run {
  int64_t start = 0;
  int64_t count = 0;
  int64_t step = 1;

  bool operator==(const Run&) const = default;
};

/// The positions that one tile is made of, in order.
using Request = std::span<const Run>;

inline int64_t size_of(Request request) {
  int64_t size = 0;
  for (const Run& run : request) size += run.count;
  return size;
}

/// Adds a run, joining it to the last one if it continues that.
inline void append(std::vector<Run>& runs, const Run& run) {
  if (!runs.empty()) {
    Run& last = runs.back();
    const int64_t step = last.count == 1 ? run.start - last.start : last.step;
    if (run.start == last.start + (last.count * step) && (run.count == 1 || run.step == step)) {
      last = {last.start, last.count + run.count, step};
      return;
    }
  }
  runs.push_back(run);
}

/// Cuts a run into straight lines through `shape`, calling `visit(coordinates, direction, count)` for each.
template <class Visit>
void for_each_line(std::span<const int64_t> shape, Run run, Visit visit) {
  // Packing and windows can double a rank.
  std::array<int64_t, 2 * max_rank> coordinates;  // NOLINT(*-member-init): hot, and filled below.
  std::array<int64_t, 2 * max_rank> direction;    // NOLINT(*-member-init)
  const size_t rank = shape.size();
  // Division is slow, and most digits need none.
  const auto take_digit = [](int64_t& number, int64_t base) {
    if (-base < number && number < base) return std::exchange(number, 0);
    return std::exchange(number, number / base) % base;
  };
  for (size_t axis = rank; axis-- > 0;) {
    coordinates[axis] = take_digit(run.start, shape[axis]);
    direction[axis] = take_digit(run.step, shape[axis]);
  }
  while (run.count > 0) {
    int64_t count = run.count;
    for (size_t axis = 0; axis < rank; ++axis) {
      const int64_t pace = direction[axis];
      if (pace == 0) continue;
      const int64_t room = pace > 0 ? shape[axis] - 1 - coordinates[axis] : -coordinates[axis];
      count = std::min(count, (pace == 1 ? room : room / pace) + 1);
    }
    visit(coordinates.data(), direction.data(), count);
    run.count -= count;
    if (run.count == 0) return;
    int64_t carry = 0;
    for (size_t axis = rank; axis-- > 0;) {
      const int64_t moved = coordinates[axis] + (direction[axis] * count) + carry;
      carry = static_cast<int64_t>(moved >= shape[axis]) - static_cast<int64_t>(moved < 0);
      coordinates[axis] = moved - (carry * shape[axis]);
    }
  }
}

/// Takes a position in one tensor to `offset` plus its coordinates times `strides`, in another.
class StridedMap {
 public:
  StridedMap(const Shape& shape, const Ints& strides, int64_t offset = 0);

  bool is_identity() const { return offset_ == 0 && (strides_.empty() || strides_ == Ints{1}); }

  /// Calls `visit` with the runs that `run` maps to, in order.
  template <class Visit>
  void for_each_run(const Run& run, Visit visit) const {
    for_each_line(shape_, run, [&](const int64_t* coordinates, const int64_t* direction, int64_t count) {
      Run mapped{offset_, count, 0};
      for (size_t axis = 0; axis < strides_.size(); ++axis) {
        mapped.start += coordinates[axis] * strides_[axis];
        mapped.step += direction[axis] * strides_[axis];
      }
      visit(mapped);
    });
  }

 private:
  // Without unit axes, and with neighbours merged where that is the same, which makes lines longer.
  Shape shape_;
  Ints strides_;
  int64_t offset_;
};

/// The strides that read a tensor of shape `from` as if it were broadcast to `to`.
Ints broadcast_strides(const Shape& from, const Shape& to);

}  // namespace opsmith
