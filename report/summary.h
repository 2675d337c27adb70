#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "fuzz/conformance.h"
#include "runner/options.h"
#include "splitter/shard.h"
#include "triage/groups.h"
#include "triage/known.h"

namespace opsmith {

/// What was asked of a run.
struct RunInfo {
  std::string command;  ///< `fuzz`, `run`, `baseline check`.
  RunOptions options;
  uint64_t seed = 0;
  Shard shard;
  std::string plan;                 ///< What else all shards of one run must agree on.
  std::optional<uint64_t> planned;  ///< The number of cases, if it is known.
  bool logs_a_sample = false;       ///< Of its cases, for a run that may go on for a week.
  bool can_resume = false;          ///< Its results come straight from one source.
  std::string backend_version;
  std::string backend_format;  ///< Known once a worker has started.

  std::optional<std::vector<KnownIssue>> known;  ///< Those for this backend, if a file was given.

  /// `onnxruntime:opt=none 1.24.2`, or `stored outputs`.
  std::string subject() const;
};

using VerdictCounts = std::map<Verdict, int64_t>;

/// `198 pass, 2 wrong`.
std::string to_string(const VerdictCounts& counts);

/// Sums over results.
struct Tally {
  int64_t cases = 0;
  int64_t failures = 0;
  int64_t known = 0;       ///< Cases that would be failures, were they not known.
  VerdictCounts verdicts;  ///< Only those that occurred.
  int64_t graphs = 0;      ///< The cases that could be read.
  double nodes = 0;
  double elements = 0;
  double backend_seconds = 0;
  double backend_cpu_seconds = 0;

  void add(const Result& result);
  void add(const Tally& other);
  int64_t count(Verdict verdict) const;
  /// There were cases, and each was `unsupported` or `inconclusive`.
  bool checked_nothing() const;
  int exit_status() const;
};

/// A run, or its part so far: all that its documents and views are made from.
struct Summary {
  RunInfo run;
  std::filesystem::path folder;
  Tally tally;
  std::vector<Group> findings;
  std::vector<Group> remarks;            ///< The cases that neither passed nor are findings, by cause.
  std::vector<Result> logged;            ///< By name.
  std::map<std::string, int64_t> known;  ///< How many cases each known issue accepted, by id.
  std::set<std::string> mended;          ///< The ids of known issues that no longer reproduce.
  std::vector<Cell> cells;               ///< Of `conform`.
  std::string stopped_by;                ///< Empty if the run came to its end.

  double seconds = 0;
  std::vector<double> shard_seconds;  ///< Of a merged run, whose `seconds` are its slowest shard's.
  double harness_cpu_seconds = 0;     ///< Of this process and its workers, less the backend's own.
  int64_t peak_memory_bytes = 0;
  std::optional<int64_t> peak_worker_memory_bytes;

  /// Sorts the log, and takes the known issues that were met out of the mended ones.
  void settle();
  /// `shard 1/4`, `4 shards merged`, or nothing.
  std::string shard_text() const;
  int exit_status() const { return stopped_by.empty() ? tally.exit_status() : 2; }
  /// The run in a few words: `passed`, `failed: 3 of 200 cases`.
  std::string outcome() const;
};

/// What it takes to go on with a run that was cut short.
struct Checkpoint {
  Summary so_far;
  Finished finished;
  uint64_t log_bytes = 0;  ///< Later lines are of cases that it does not count.
};

}  // namespace opsmith
