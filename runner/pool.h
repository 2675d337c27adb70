#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "runner/options.h"
#include "runner/source.h"

namespace opsmith {

/// Where a run's results go. Jobs call it from their own threads, at the same time.
class Sink {
 public:
  virtual ~Sink() = default;
  /// A worker is up; its results come after this.
  virtual void started(const BackendInfo& /*backend*/) {}
  /// A device is gone, and the others take its cases.
  virtual void lost(const DeviceLost& /*why*/) {}
  virtual void add(Result result) = 0;
};

/// Judges every case in parallel, each job with a worker of its own. What the sink throws,
/// BackendUnavailable and the loss of the last device end the run and are thrown once every worker is gone.
void run_cases(const CaseSource& source, const RunOptions& options, Sink& sink);

/// Gives the next index that no thread has had, or nothing when the work is over.
using NextIndex = std::function<std::optional<uint64_t>()>;

/// Shares the indices below `count` among at most `threads` calls of `work`. The first exception ends the
/// supply, and is thrown when all have returned.
void share_out(uint64_t count, int threads, const std::function<void(const NextIndex&)>& work);

}  // namespace opsmith
