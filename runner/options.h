#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "runner/check.h"
#include "runner/finished.h"

namespace opsmith {

/// How a run treats its cases.
struct RunOptions {
  /// None: the outputs stored with each case are judged instead.
  std::optional<BackendSpec> backend = BackendSpec{};
  CheckOptions check;                       ///< Its limits are set for each case, by `limits_for`.
  std::string profile_source = "portable";  ///< The name or path that `check.profile` was loaded from.
  std::optional<Seconds> timeout;           ///< Unset, it grows with the case.
  std::optional<int64_t> memory_bytes;      ///< For the whole run. Unset, what is available.
  std::optional<int> jobs;                  ///< Unset, one for each device, or else each usable core.
  std::optional<Seconds> duration;          ///< No case starts later.
  Finished finished;                        ///< By an earlier part of the run, so they are left out.
  const std::atomic<bool>* stop = nullptr;  ///< Once this is set, no case starts and none is reported.
  /// Looks into each result on the job that got it, before the result is reported.
  std::function<void(Result&, Backend&, const CheckOptions&)> triage;

  bool stopped() const { return stop != nullptr && *stop; }
  int job_count() const;
  int64_t memory() const;
};

/// The time and memory that a backend gets for one graph, whatever the number of jobs.
Limits limits_for(const Graph& graph, const RunOptions& options);

}  // namespace opsmith
