#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "composite/model.h"
#include "oracle/mismatch.h"

namespace opsmith {

enum class Verdict : uint8_t {
  pass,
  wrong,
  error,
  crash,
  timeout,
  slow,
  unbaselined,
  unsupported,
  inconclusive,
  invalid
};

std::string_view to_string(Verdict verdict);

/// What it takes to show a failure to someone else.
struct Evidence {
  Model model;
  /// The inputs of the failing run and outputs that would have been right, in `storage_type`s. Left out when
  /// they are too large to keep.
  std::optional<DataSet> data;
  /// For each of those outputs, the lowest and highest allowed values, in its own type. NaN in `low` allows
  /// NaN as well; NaN in both allows only NaN.
  std::vector<Tensor> low;
  std::vector<Tensor> high;
};

struct Result {
  std::string name;
  Verdict verdict = Verdict::pass;
  std::string reason;
  std::string replay;
  bool generated = false;

  std::string description;       ///< Of the graph.
  std::vector<std::string> ops;  ///< Sorted, each once.
  int64_t nodes = 0;
  int64_t elements = 0;  ///< Inputs plus outputs.

  double seconds = 0;  ///< The whole case, by the clock.
  double compile_seconds = 0;
  double run_seconds = 0;          ///< Of all input sets.
  double backend_cpu_seconds = 0;  ///< Compiling and running.

  double worst_ulp = 0;  ///< On the ordinary input set, if asked for.

  std::optional<double> timed_seconds;     ///< The fastest run, in a case that was timed for a baseline.
  std::optional<double> baseline_seconds;  ///< What that was compared with.

  std::string input_set;  ///< The one that failed.
  std::optional<Mismatch> mismatch;
  std::shared_ptr<const Evidence> evidence;  ///< For `wrong`, `error`, `crash` and `timeout`.

  /// By the table of verdicts: `unsupported` fails only a graph that the user gave.
  bool fails() const;
};

}  // namespace opsmith
