#pragma once

#include <chrono>
#include <filesystem>
#include <mutex>
#include <optional>
#include <string>

#include "report/folder.h"
#include "report/summary.h"
#include "runner/machine.h"
#include "runner/pool.h"

namespace opsmith {

/// A run so far.
struct Progress {
  Tally tally;
  int64_t findings = 0;
  double seconds = 0;
  std::optional<uint64_t> planned;
  std::optional<Seconds> duration;
};

/// Turns results into a results folder: the log and the findings as they come, and the rest at the end. Any
/// thread may call it. A failed write throws.
class Report : public Sink {
 public:
  /// Without a `folder`, a new one under `opsmith-out/`. Throws InvalidInput if `resumed` is of another run.
  Report(RunInfo run, const std::optional<std::filesystem::path>& folder,
         const Checkpoint* resumed = nullptr);

  const std::filesystem::path& folder() const { return folder_.path(); }
  void started(const BackendInfo& backend) override;
  void lost(const DeviceLost& why) override;
  void add(Result result) override;
  void add_cells(std::vector<Cell> cells);
  /// Notes which known issues' examples no longer fail on the run's backend, and whose controls now do.
  void retry_known_issues();
  Progress progress() const;

  /// Writes the closing documents. Later results are dropped. `stopped_by` says what cut the run short.
  Summary finish(const std::string& stopped_by = {});

 private:
  double elapsed() const;
  /// Without the log.
  Summary so_far() const;
  void save_checkpoint();
  void look_up(Result& result);
  Groups::Added add_finding(const Result& result);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Usage usage_at_start_ = usage_so_far();
  mutable std::mutex mutex_;
  RunInfo run_;
  Summary earlier_;  ///< The part before the run was resumed.
  ResultsFolder folder_;
  uint64_t log_bytes_;
  OutputFile log_;
  Finished counted_;
  double saved_at_ = 0;
  Tally tally_;
  Groups findings_;
  Groups remarks_;
  std::vector<Result> logged_;
  std::vector<Cell> cells_;
  std::map<std::string, int64_t> tensor_bytes_;  ///< On disk, by finding.
  std::map<std::string, int64_t> known_;
  std::set<std::string> mended_;
  std::set<std::string> outgrown_;
  bool is_adding_ = false;  ///< It stays set if that throws.
  bool finished_ = false;
};

}  // namespace opsmith
