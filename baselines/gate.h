#pragma once

#include <filesystem>
#include <functional>

#include "baselines/decision.h"
#include "runner/pool.h"

namespace opsmith {

struct BaselineOptions {
  std::filesystem::path file;
  Criteria criteria;
  uint64_t shard_count = 1;  ///< All shards share the risk of a false alarm.
  bool calibrates = true;
  /// Told of each round before it starts, counting from 1.
  std::function<void(int round, size_t cases)> on_round = [](int, size_t) {};
};

// Each judges the cases as `run_cases` does, and only then times those that passed, one at a time. Those that
// take a file throw InvalidInput for an unusable one before any of that.

/// Gives each correct result its speed, and uses no file.
void measure_cases(const CaseSource& cases, const RunOptions& run, const BaselineOptions& options,
                   Sink& sink);

/// Records the timings too, unless the run is stopped. Gives the number of distinct graphs recorded.
size_t update_baseline(const CaseSource& cases, const RunOptions& run, const BaselineOptions& options,
                       Sink& sink);

/// Compares the timings with the latest recorded ones: `pass`, `slow`, `inconclusive` or `unbaselined`.
void check_baseline(const CaseSource& cases, const RunOptions& run, const BaselineOptions& options,
                    Sink& sink);

/// Compares them with those of another backend, taken in the same rounds.
void compare_backends(const CaseSource& cases, const RunOptions& run, const BackendSpec& against,
                      const BaselineOptions& options, Sink& sink);

}  // namespace opsmith
