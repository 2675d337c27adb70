#include "numerics/movement.h"

#include <algorithm>
#include <map>
#include <utility>

namespace opsmith {
namespace {

class View final : public Source {
 public:
  View(const Lazy& x, TensorType type, StridedMap map) : Source(std::move(type), {x}), map_(std::move(map)) {
    never_store();
  }

  std::vector<Summand> summands() override {
    if (is_stored() || operands()[0]->dtype() != dtype()) return Source::summands();
    std::vector<Summand> terms = operands()[0]->summands();
    if (terms.size() == 1) return Source::summands();
    for (Summand& term : terms) term.value = std::make_shared<View>(term.value, type(), map_);
    return terms;
  }

  std::optional<InnerSum> inner_sum() const override {
    return is_stored() ? std::nullopt : operands()[0]->inner_sum();
  }

 private:
  Tile compute(Request request) override {
    if (map_.is_identity()) return operands()[0]->read(request);
    runs_.clear();
    for (const Run& run : request) map_.for_each_run(run, [&](const Run& mapped) { append(runs_, mapped); });
    return operands()[0]->read(runs_);
  }
  Use passed_on(Use use) const override { return use; }

  StridedMap map_;
  std::vector<Run> runs_;
};

class Splice final : public Source {
 public:
  /// Not called until the first read, since it may read an operand.
  using Plan = std::function<std::vector<Piece>(const std::vector<Lazy>& operands)>;

  Splice(TensorType type, std::vector<Lazy> operands, int64_t axis, Plan plan)
      : Source(std::move(type), std::move(operands)),
        axis_(axis),
        blocks_{element_count(std::span(shape()).first(axis)), shape()[axis],
                element_count(std::span(shape()).subspan(axis + 1))},
        plan_(std::move(plan)) {}

 private:
  Tile compute(Request request) override {
    if (plan_) lay_out();
    parts_.clear();
    for (const Run& run : request) {
      for_each_line(blocks_, run, [&](const int64_t* at, const int64_t* direction, int64_t count) {
        locate({at[0], at[1], at[2]}, direction, count, parts_);
      });
    }
    return assemble(parts_, size_of(request));
  }
  Use passed_on(Use use) const override { return use; }

  void lay_out() {
    pieces_ = std::exchange(plan_, {})(operands());
    std::erase_if(pieces_, [](const Piece& piece) { return piece.run.count <= 0; });
    int64_t end = 0;
    for (const Piece& piece : pieces_) ends_.push_back(end += piece.run.count);
  }

  /// Adds the parts of operands that a straight line through `blocks_` is made of.
  void locate(std::array<int64_t, 3> at, const int64_t* direction, int64_t count,
              std::vector<Piece>& parts) const {
    while (count > 0) {
      const bool are_single = ends_.back() == std::ssize(ends_);
      const size_t which = are_single ? at[1] : std::ranges::upper_bound(ends_, at[1]) - ends_.begin();
      const auto& [operand, run] = pieces_[which];
      const int64_t within = at[1] - (ends_[which] - run.count);
      const int64_t room = direction[1] > 0 ? run.count - 1 - within : -within;
      const int64_t length =
          direction[1] == 0 ? count : std::min(count, (direction[1] == 1 ? room : room / direction[1]) + 1);
      const int64_t extent = operand == Piece::unknown ? 0 : operands()[operand]->shape()[axis_];
      const auto position = [&](int64_t outer, int64_t along, int64_t inner) {
        return (((outer * extent) + along) * blocks_[2]) + inner;
      };
      parts.push_back({operand,
                       {position(at[0], run.start + (within * run.step), at[2]), length,
                        position(direction[0], direction[1] * run.step, direction[2])}});
      for (size_t axis = 0; axis < at.size(); ++axis) at[axis] += direction[axis] * length;
      count -= length;
    }
  }

  Tile assemble(const std::vector<Piece>& parts, int64_t size) const {
    struct Share {
      std::vector<Run> runs;
      Tile tile;
      int64_t used = 0;
    };
    std::map<size_t, Share> shares;
    // Neighbouring parts mostly have one operand, or take turns between two.
    std::array<std::pair<size_t, Share*>, 2> recent{};
    const auto share_of = [&](size_t operand) -> Share& {
      auto& [whose, share] = recent.at(operand % recent.size());
      if (share == nullptr || whose != operand) share = &shares[whose = operand];
      return *share;
    };
    for (const Piece& part : parts) append(share_of(part.operand).runs, part.run);
    for (auto& [operand, share] : shares) {
      if (operand != Piece::unknown) share.tile = operands()[operand]->read(share.runs);
    }
    if (shares.size() == 1 && shares.begin()->second.tile) return shares.begin()->second.tile;

    const auto tile = new_tile(dtype(), size);
    int64_t at = 0;
    for (const auto& [operand, run] : parts) {
      Share& share = share_of(operand);
      if (share.tile) tile->copy(at, *share.tile, share.used, run.count);
      for (int64_t i = 0; !share.tile && i < run.count; ++i) tile->set_anything(at + i, dtype());
      share.used += run.count;
      at += run.count;
    }
    return tile;
  }

  int64_t axis_;
  std::array<int64_t, 3> blocks_;  ///< The shape as before, along and after the axis.
  Plan plan_;
  std::vector<Piece> pieces_;
  Ints ends_;                 ///< Of each piece, along the axis.
  std::vector<Piece> parts_;  ///< Of the tile being computed.
};

TensorType with_extent(TensorType type, int64_t axis, int64_t extent) {
  type.shape[axis] = extent;
  return type;
}

}  // namespace

Lazy view(const Lazy& x, Shape shape, const Ints& strides, int64_t offset) {
  StridedMap map(shape, strides, offset);
  return std::make_shared<View>(x, TensorType{x->dtype(), std::move(shape)}, std::move(map));
}

Lazy reshaped(const Lazy& x, Shape shape) {
  if (shape == x->shape()) return x;
  const Ints strides = strides_of(shape);
  return view(x, std::move(shape), strides);
}

Lazy broadcast(const Lazy& x, const Shape& shape) {
  return shape == x->shape() ? x : view(x, shape, broadcast_strides(x->shape(), shape));
}

Lazy transposed(const Lazy& x, const Ints& permutation) {
  const Ints own_strides = strides_of(x->shape());
  Shape shape;
  Ints strides;
  for (const int64_t axis : permutation) {
    shape.push_back(x->shape()[axis]);
    strides.push_back(own_strides[axis]);
  }
  return view(x, std::move(shape), strides);
}

Lazy retyped(const Lazy& x, DType dtype) {
  return std::make_shared<View>(x, TensorType{dtype, x->shape()}, StridedMap({x->size()}, {1}));
}

Lazy spliced(std::vector<Lazy> operands, int64_t axis, std::vector<Piece> pieces) {
  int64_t extent = 0;
  for (const Piece& piece : pieces) extent += std::max<int64_t>(piece.run.count, 0);
  TensorType type = with_extent(operands[0]->type(), axis, extent);
  return std::make_shared<Splice>(std::move(type), std::move(operands), axis,
                                  [pieces = std::move(pieces)](const std::vector<Lazy>&) { return pieces; });
}

Lazy concatenated(std::vector<Lazy> operands, int64_t axis) {
  std::vector<Piece> pieces;
  for (const Lazy& operand : operands) pieces.push_back({pieces.size(), {0, operand->shape()[axis]}});
  return spliced(std::move(operands), axis, std::move(pieces));
}

Lazy padded(const Lazy& x, int64_t axis, int64_t before, int64_t after, const Lazy& fill) {
  if (before == 0 && after == 0) return x;
  const int64_t extent = x->shape()[axis];
  const int64_t total = before + extent + after;
  const int64_t first = std::clamp<int64_t>(before, 0, total);
  const int64_t last = std::clamp(before + extent, first, total);
  const Lazy border = broadcast(reshaped(fill, {}), with_extent(x->type(), axis, 1).shape);
  return spliced({x, border}, axis,
                 {{1, {0, first, 0}}, {0, {first - before, last - first}}, {1, {0, total - last, 0}}});
}

Lazy taken(const Lazy& x, int64_t axis, const Lazy& indices) {
  const auto plan = [extent = x->shape()[axis]](const std::vector<Lazy>& operands) {
    std::vector<Piece> pieces;
    operands[1]->scan(0, operands[1]->size(), [&](int64_t, const Intervals& tile) {
      for (int64_t i = 0; i < tile.size(); ++i) {
        const IntegerRange index = tile.integer(i);
        const bool known = index.is_point() && index.low >= -extent && index.low < extent;
        pieces.push_back(known ? Piece{0, {static_cast<int64_t>(index.low) + (index.low < 0 ? extent : 0), 1}}
                               : Piece{Piece::unknown, {0, 1}});
      }
    });
    return pieces;
  };
  return std::make_shared<Splice>(with_extent(x->type(), axis, indices->size()), std::vector{x, indices},
                                  axis, plan);
}

}  // namespace opsmith
