#pragma once

#include <optional>

#include "runner/memory_budget.h"
#include "runner/options.h"
#include "runner/source.h"

namespace opsmith {

/// Takes cases one after another through one worker, inside a memory budget. For one thread's use.
class Job {
 public:
  /// Starts the worker, if there is a backend, or throws BackendUnavailable.
  Job(const std::optional<BackendSpec>& backend, MemoryBudget& budget, size_t device = 0);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  std::optional<Backend>& backend() { return backend_; }

  /// Makes and judges a case. Whatever goes wrong with it is its verdict: only BackendUnavailable is thrown.
  Result run(const CaseSource& source, uint64_t index, const RunOptions& options);

  /// Gives back the memory that was kept for the next case.
  void rest();

 private:
  Result judge(const Case& subject, const RunOptions& options);
  void admit(const Graph& graph);

  MemoryBudget& budget_;
  std::optional<Backend> backend_;
  int64_t held_bytes_ = 0;
  int64_t arena_bytes_ = 0;     ///< The most shared memory that a case has used since the last rest.
  int much_smaller_cases_ = 0;  ///< In a row, beside the arena.
};

}  // namespace opsmith
