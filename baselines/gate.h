#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "baselines/key.h"
#include "runner/pool.h"

namespace opsmith {

struct BaselineOptions {
  std::filesystem::path file;
  int rounds = 8;
  /// Unchanged kernels that wait on memory have been seen 1.4 times apart on a shared machine.
  double limit = 1.5;
  std::string machine = machine_kind();
  /// Told of each round before it starts, counting from 1.
  std::function<void(int round, size_t cases)> on_round = [](int, size_t) {};
};

// Both judge the cases as `run_cases` does, and only then time those that passed, one at a time. They throw
// InvalidInput for an unusable file before any of that.

/// Records the timings, unless the run is stopped. Gives the number of distinct graphs recorded.
size_t update_baseline(const CaseSource& cases, const RunOptions& run, const BaselineOptions& options,
                       Sink& sink);

/// Compares the timings with the latest recorded ones: `pass`, `slow`, `inconclusive` or `unbaselined`.
void check_baseline(const CaseSource& cases, const RunOptions& run, const BaselineOptions& options,
                    Sink& sink);

}  // namespace opsmith
