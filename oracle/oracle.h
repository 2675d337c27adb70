#pragma once

#include <optional>
#include <span>
#include <vector>

#include "graph/graph.h"
#include "numerics/lazy.h"
#include "numerics/profile.h"
#include "oracle/mismatch.h"

namespace opsmith {

/// How one output stands to its bounds, in elements.
struct Coverage {
  int64_t numbers = 0;  ///< Those that need not be NaN.
  int64_t pinned = 0;   ///< Bounded within 1%, or 4 ULP, of the tensor's typical magnitude.
  int64_t sharp = 0;    ///< Bounded within 32 ULP of it, or 2 ULP of a 16-bit type.
  int64_t size = 0;

  Coverage& operator+=(const Coverage& other);
  /// Nine numbers in ten are pinned. Outputs that are all NaN show nothing.
  bool is_tight() const { return (numbers > 0 || size == 0) && 10 * pinned >= 9 * numbers; }
  bool is_sharp() const { return is_tight() && 10 * sharp >= 9 * numbers; }
};

struct Judgement {
  /// In the wrong output that is computed first.
  std::optional<Mismatch> mismatch;
  size_t wrong_output = 0;
  std::vector<Coverage> outputs;
  double worst_ulp = 0;

  /// Of the first `count` outputs together.
  Coverage coverage(size_t count = SIZE_MAX) const;
};

/// One number out of each element's bounds, in the element's own type, for those who check without opsmith.
enum class Pick : uint8_t {
  low,   ///< NaN where NaN is allowed too.
  high,  ///< NaN where only NaN is.
  example,
};

/// Says whether a correct compiler could have given a graph's outputs. Tensors are in their storage types.
class Oracle {
 public:
  /// Where later nodes start from.
  enum class Start : uint8_t {
    inputs,
    outputs,  ///< From the observed value of any operand that is an output too, so that widths do not add up.
  };

  /// Throws NoReference.
  Oracle(const Graph& graph, const Profile& profile, Start start = Start::inputs);

  Start start() const { return start_; }
  /// The most terms that go into any one element of any sum.
  int64_t longest_sum() const;

  Judgement judge(std::span<const Tensor> inputs, std::span<const Tensor> outputs,
                  bool measures_ulp = false) const;
  /// `outputs` matter only when starting from them.
  std::vector<Tensor> values(Pick pick, std::span<const Tensor> inputs,
                             std::span<const Tensor> outputs = {}) const;

 private:
  std::vector<Lazy> allowed(std::span<const Tensor> inputs, std::span<const Tensor> outputs) const;

  const Profile& profile_;
  Start start_;
  Graph graph_;  ///< Lowered to references.
};

}  // namespace opsmith
