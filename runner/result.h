#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "composite/model.h"
#include "oracle/mismatch.h"
#include "runner/speed.h"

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
/// Throws InvalidInput.
Verdict parse_verdict(std::string_view name);

// What opsmith puts before a backend's own words.
constexpr std::string_view exposure_note = "with intermediates exposed: ";
constexpr std::string_view optimisation_note = "only when optimised: ";
constexpr std::string_view graph_note = "each node runs alone, and yet: ";

/// What it takes to show a failure to someone else.
struct Evidence {
  Model model;
  /// The inputs of the failing run, in `storage_type`s, and its outputs if the bounds started from those.
  /// Left out when they are too large to keep.
  std::optional<DataSet> data;
  /// For a cause that no trigger marks off: a specimen like the failing one that passes.
  std::optional<Graph> control;
};

/// What a reduced failure cannot do without.
struct Cause {
  Verdict verdict = Verdict::wrong;
  Strings ops;
  Strings dtypes;       ///< Of the inputs, after each that would do was turned into the most ordinary one.
  Strings triggers;     ///< Sorted: `empty`, `NaN`, `mode=reflect`, `symbolic extent`.
  std::string message;  ///< Without numbers and names. Empty for a wrong value.
  /// The pass without which it goes right, `*` if only all optimisation will do, or empty if not even that.
  std::string pass;
  std::string manner;  ///< In which a value is wrong: `slight`, `NaN` or `gross`. Empty for other failures.

  bool operator==(const Cause&) const = default;
};

struct Result {
  std::string name;
  Verdict verdict = Verdict::pass;
  std::string reason;
  std::string replay;
  bool generated = false;
  std::optional<uint64_t> position;  ///< In its source.

  std::string description;       ///< Of the graph.
  std::vector<std::string> ops;  ///< Sorted, each once.
  int64_t nodes = 0;
  int64_t elements = 0;  ///< Inputs plus outputs.

  double seconds = 0;  ///< The whole case, by the clock.
  double compile_seconds = 0;
  double run_seconds = 0;          ///< On the host, of all input sets.
  double device_seconds = 0;       ///< The part of that without transfers and API calls.
  double failure_seconds = 0;      ///< The backend's, in calls that failed and in looking into why.
  double backend_cpu_seconds = 0;  ///< Of all of these.

  double worst_ulp = 0;  ///< On the ordinary input set, if asked for.

  std::shared_ptr<const Speed> speed;  ///< Of a case that was timed in rounds.
  using Parameters = std::vector<std::pair<std::string, std::string>>;
  Parameters parameters;  ///< Of a sweep's row, each under its column's name.

  std::string input_set;  ///< The one that failed.
  std::optional<Mismatch> mismatch;
  std::shared_ptr<const Evidence> evidence;  ///< For `wrong`, `error`, `crash` and `timeout`.
  std::optional<size_t> suspect;             ///< The position of the first wrong node, if that is known.

  std::optional<Cause> cause;             ///< Of a failure that was reduced, or is like one that was.
  std::shared_ptr<const Result> reduced;  ///< The same failure in the smallest graph that was found.
  std::vector<Cause> guises;              ///< Other causes that the reduced graph was seen to have.
  bool is_reduced = false;                ///< It is such a result itself.
  std::string known;                      ///< The id of the known issue that accepts this failure.
  bool must_be_supported = false;         ///< Although it is generated.

  double overhead_seconds() const { return run_seconds - device_seconds; }

  /// By the table of verdicts: `unsupported` fails only a graph that the user gave. What is known does not.
  bool fails() const;
};

}  // namespace opsmith
