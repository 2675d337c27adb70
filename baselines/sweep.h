#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "runner/pool.h"
#include "splitter/shard.h"

namespace opsmith {

/// One operator in every combination of some lists. Nothing is drawn: attributes not given keep their
/// defaults.
struct Sweep {
  std::string op;
  Attributes attributes;
  std::optional<int> opset;
  // An item has one for each operand, or one for all.
  std::vector<std::vector<Shape>> shapes;
  std::vector<std::vector<DType>> dtypes = {{DType::float32}};
  Strings layouts = {"plain"};
  std::vector<BackendSpec> backends = {{}};

  uint64_t size() const { return shapes.size() * dtypes.size() * layouts.size() * backends.size(); }
  /// The arguments of `opsmith sweep` that ask for it, but for the backends.
  Strings words() const;
};

/// Throws InvalidInput, saying which rule is broken, if not one row is a valid graph.
void validate(const Sweep& sweep);

/// What to do with the rows of one backend: one of the calls in gate.h.
using SweepAction = std::function<void(const CaseSource&, const RunOptions&, Sink&)>;

/// Gives the sink a result, with its `parameters`, for each of the shard's rows. A row that is no valid graph
/// is `unsupported`. Replay lines end in `more_words`.
void run_sweep(const Sweep& sweep, const Shard& shard, const RunOptions& run, const Strings& more_words,
               const SweepAction& action, Sink& sink);

}  // namespace opsmith
