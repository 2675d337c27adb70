#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "graph/tensor.h"
#include "numerics/interval.h"
#include "numerics/runs.h"

namespace opsmith {

class Source;
/// A tensor of intervals that is computed a tile at a time, when it is read.
using Lazy = std::shared_ptr<Source>;

/// Small enough for the tiles of a chain of operators to stay in the first two levels of cache.
constexpr int64_t tile_size = 1024;
using Tile = std::shared_ptr<const Intervals>;

/// From a pool of this thread's, so that a chain keeps reusing the same few.
std::shared_ptr<Intervals> new_tile(DType dtype, int64_t size);

/// What later operators do with a tensor. It decides which rewrites could reach back into its computation.
struct Use {
  bool computed_with = false;  ///< Not merely moved.
  bool scaled = false;         ///< Multiplied or divided, perhaps after additions.

  bool operator==(const Use&) const = default;
};

/// A term of a chain of additions.
struct Summand {
  Lazy value;
  bool negated = false;
};

/// The worst case over the elements of a reduction or product: an outer sum may be merged into it.
struct InnerSum {
  double terms = 0;
  double magnitude = 0;       ///< The sum of the terms' magnitudes.
  double quantum = infinity;  ///< A power of two that divides every term.
};

class Source : public std::enable_shared_from_this<Source> {
 public:
  Source(TensorType type, std::vector<Lazy> operands);
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  int64_t rank() const { return type_.rank(); }
  int64_t size() const { return size_; }

  /// At most `tile_size` elements. A source that keeps being asked for the same ones stores itself.
  Tile read(Request request);
  Tile read(const Run& run) { return read({&run, 1}); }
  /// Calls `visit(start, tile)` for the tiles of a stretch, in order.
  void scan(int64_t start, int64_t count, const std::function<void(int64_t, const Intervals&)>& visit);

  /// Computes every element now, keeps them, and lets go of the operands.
  const Intervals& store();
  /// The same, but not before the first read.
  void store_when_read() { recomputable_ = -1; }

  /// Must come before the first read.
  void note(Use use);
  /// The longest chain of sources beneath it that are not stored; reading recurses that deep.
  int depth() const { return depth_; }

  /// The terms of the chain of additions that ends here, each of this shape; by default just itself.
  virtual std::vector<Summand> summands() { return {{shared_from_this()}}; }
  /// Meaningful once it has been read.
  virtual std::optional<InnerSum> inner_sum() const { return std::nullopt; }

 protected:
  virtual Tile compute(Request request) = 0;
  /// For sources that cannot work by tiles; they call `store_when_read`.
  virtual void compute_all(Intervals& all);
  /// What a use of this source means for its operands.
  virtual Use passed_on(Use /*use*/) const { return {}; }

  const std::vector<Lazy>& operands() const { return operands_; }
  bool is_stored() const { return stored_.has_value(); }
  Use use() const { return use_; }
  /// For sources that compute nothing themselves.
  void never_store() { recomputable_ = std::numeric_limits<int64_t>::max(); }

 private:
  void forget_reads();
  Tile read_stored(Request request) const;

  TensorType type_;
  int64_t size_;
  std::vector<Lazy> operands_;
  int depth_ = 0;
  Use use_;
  int64_t computed_ = 0;
  int64_t recomputable_;  ///< How many elements it computes before storing is the better deal.
  std::optional<Intervals> stored_;
  std::vector<Run> last_request_;
  Tile last_tile_;
};

/// A source that computes all its elements at once.
class WholeSource : public Source {
 public:
  WholeSource(TensorType type, std::vector<Lazy> operands);

 protected:
  Tile compute(Request request) final;
};

using WholeKernel = std::function<void(Intervals& result, std::span<const Intervals* const> operands)>;

/// The general way to write a reference: `kernel` sees its operands whole and sets every element of the
/// result. It costs 17 bytes an element, so anything that can be said with tiled sources should be.
Lazy whole(TensorType type, std::vector<Lazy> operands, WholeKernel kernel);

}  // namespace opsmith
