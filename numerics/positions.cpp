#include "numerics/positions.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "numerics/elementwise.h"
#include "numerics/leaf.h"
#include "numerics/movement.h"

namespace opsmith {
namespace {

/// 0, 1, 2, ...
class Counting final : public Source {
 public:
  Counting() : Source({DType::int64, {max_elements}}, {}) { never_store(); }

 private:
  Tile compute(Request request) override {
    const auto tile = new_tile(dtype(), size_of(request));
    int64_t at = 0;
    for (const Run& run : request) {
      for (int64_t i = 0; i < run.count; ++i)
        tile->set(at++, IntegerRange::point(run.start + (i * run.step)));
    }
    return tile;
  }
};

Lazy rows_at(const Lazy& x, const Ints& rows) {
  return taken(x, 0, exactly(Tensor::of_integers({DType::int64, {std::ssize(rows)}}, rows)));
}

class Scatter final : public Source {
 public:
  Scatter(const Lazy& data, const Lazy& positions, const Lazy& updates, Merge merge)
      : Source(data->type(), {data, positions, updates}), merge_(std::move(merge)) {}

 private:
  Tile compute(Request request) override {
    if (!result_) result_ = lay_out();
    return result_->read(request);
  }
  Use passed_on(Use use) const override { return use; }

  /// Rows that get equally many terms are reduced together, so the work is linear however updates crowd.
  Lazy lay_out() const {
    const int64_t rows = shape()[0];
    const Intervals& positions = operands()[1]->store();
    // Pairs of a row and an update. Updates are numbered on from the last row.
    std::vector<std::pair<int64_t, int64_t>> writes;
    for (int64_t i = 0; i < positions.size(); ++i) {
      if (!positions.integer(i).is_point()) return spliced({operands()[0]}, 0, {{Piece::unknown, {0, rows}}});
      writes.emplace_back(static_cast<int64_t>(positions.integer(i).low), rows + i);
    }
    std::ranges::sort(writes);

    struct Group {
      Ints rows;
      Ints terms;
    };
    std::map<int64_t, Group> groups;
    for (const auto same_row :
         writes | std::views::chunk_by([](auto a, auto b) { return a.first == b.first; })) {
      Group& group = groups[std::ssize(same_row) + (merge_.accumulates ? 1 : 0)];
      group.rows.push_back(same_row.front().first);
      if (merge_.accumulates) group.terms.push_back(same_row.front().first);
      for (const auto& write : same_row) group.terms.push_back(write.second);
    }

    const Lazy all_terms = concatenated({operands()[0], operands()[2]}, 0);
    std::vector<Lazy> parts = {operands()[0]};
    Ints origins = first_integers(rows);
    int64_t next = rows;
    for (const auto& [count, group] : groups) {
      const Lazy terms =
          reshaped(rows_at(all_terms, group.terms), {std::ssize(group.rows), count, shape()[1]});
      parts.push_back(as_rows(count == 1 ? terms : merge_.reduce(terms), 1));
      for (const int64_t row : group.rows) origins[row] = next++;
    }
    return rows_at(concatenated(std::move(parts), 0), origins);
  }

  Merge merge_;
  Lazy result_;
};

Lazy any_term(const Lazy& terms) {
  const int64_t count = terms->shape()[1];
  const int64_t width = terms->shape()[2];
  return whole({terms->dtype(), {terms->shape()[0], 1, width}}, {terms}, [=](Intervals& out, auto in) {
    for (int64_t i = 0; i < out.size(); ++i) {
      const int64_t first = (i / width * count * width) + (i % width);
      out.copy(i, *in[0], first);
      for (int64_t term = 1; term < count; ++term) out.include(i, *in[0], first + (term * width));
    }
  });
}

}  // namespace

Lazy offsets(Shape shape, const Ints& strides) {
  return view(std::make_shared<Counting>(), std::move(shape), strides);
}

Lazy coordinates(const Shape& shape, int64_t axis) {
  Ints strides(shape.size());
  strides[axis] = 1;
  return offsets(shape, strides);
}

Lazy advanced(const Lazy& base, const Lazy& index, int64_t extent, int64_t stride) {
  return map_each(DType::int64, {base, index}, [=](TileOperands in, int64_t i) {
    const IntegerRange from = in[0]->integer(i);
    const IntegerRange by = in[1]->integer(i);
    if (!from.is_point() || !by.is_point() || by.low < -extent || by.low >= extent)
      return IntegerRange::anything(DType::int64);
    return IntegerRange::point(from.low + ((by.low < 0 ? by.low + extent : by.low) * stride));
  });
}

Lazy as_rows(const Lazy& x, int64_t axis) {
  const std::span shape(x->shape());
  return reshaped(x, {element_count(shape.first(axis)), element_count(shape.subspan(axis))});
}

Merge replacement() { return {any_term, false}; }

Lazy scattered(const Lazy& data, const Lazy& positions, const Lazy& updates, Merge merge) {
  if (updates->size() == 0) return data;
  data->note({.computed_with = merge.accumulates});
  updates->note({.computed_with = merge.accumulates});
  return std::make_shared<Scatter>(data, positions, updates, std::move(merge));
}

}  // namespace opsmith
