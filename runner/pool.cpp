#include "runner/pool.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <limits>
#include <mutex>
#include <thread>
#include <vector>

#include "runner/job.h"

namespace opsmith {
namespace {

constexpr uint64_t endless = std::numeric_limits<uint64_t>::max();

/// The devices of a run that still answer, and the cases that the others were working on.
class Devices {
 public:
  explicit Devices(const RunOptions& options)
      : jobs_(options.backend ? std::max<size_t>(options.backend->via.size(), 1) : 1) {}

  /// The live device with the fewest jobs, for one more.
  size_t take() {
    const std::scoped_lock lock(mutex_);
    const auto idlest = std::ranges::min_element(jobs_);
    if (*idlest != gone) ++*idlest;
    return idlest - jobs_.begin();
  }

  /// Whether any device is left.
  bool lose(size_t device, uint64_t orphan) {
    const std::scoped_lock lock(mutex_);
    jobs_[device] = gone;
    orphans_.push_back(orphan);
    return live() > 0;
  }

  size_t live() const { return jobs_.size() - std::ranges::count(jobs_, gone); }
  bool has_orphans() const { return !orphans_.empty(); }

  std::optional<uint64_t> adopt() {
    const std::scoped_lock lock(mutex_);
    if (orphans_.empty()) return std::nullopt;
    const uint64_t orphan = orphans_.back();
    orphans_.pop_back();
    return orphan;
  }

 private:
  static constexpr int gone = std::numeric_limits<int>::max();

  std::mutex mutex_;
  std::vector<int> jobs_;
  std::vector<uint64_t> orphans_;
};

}  // namespace

void run_cases(const CaseSource& source, const RunOptions& options, Sink& sink) {
  // The rest is for the workers themselves, and for estimates that fall short.
  MemoryBudget budget(options.memory() / 5 * 4);
  const auto start = std::chrono::steady_clock::now();
  const auto is_late = [&] {
    return options.duration && std::chrono::steady_clock::now() - start >= *options.duration;
  };
  Devices devices(options);

  const auto work = [&](const NextIndex& next) {
    // A job takes its first case before its device, so that a device that never answers leaves an orphan.
    std::optional<uint64_t> index = next();
    if (!index) return;
    const size_t device = devices.take();
    try {
      Job job(options.backend, budget, device);
      if (const std::optional<Backend>& backend = job.backend()) sink.started(backend->info());
      for (; index; index = next()) {
        Result result = job.run(source, *index, options);
        // The signal that stopped the run may have reached the worker too, which is no crash.
        if (options.stopped()) return;
        result.position = index;
        sink.add(std::move(result));
      }
    } catch (const DeviceLost& why) {
      if (!devices.lose(device, *index)) throw;
      sink.lost(why);
    }
  };

  const uint64_t count = source.count.value_or(endless);
  std::atomic<uint64_t> taken = options.finished.all_below;
  const auto next_case = [&]() -> std::optional<uint64_t> {
    if (const std::optional<uint64_t> orphan = devices.adopt()) return orphan;
    if (taken > 0 && is_late()) return std::nullopt;
    uint64_t index = taken++;
    while (options.finished.contains(index)) index = taken++;
    return index < count ? std::optional(index) : std::nullopt;
  };
  // A device can be lost after the others' jobs have ended. Then they start again.
  uint64_t jobs = std::min<uint64_t>(options.job_count(), count);
  do {
    share_out(endless, static_cast<int>(jobs),
              [&](const NextIndex& turn) { work([&] { return turn() ? next_case() : std::nullopt; }); });
    jobs = std::min<uint64_t>(jobs, devices.live());
  } while (devices.has_orphans() && !options.stopped());
}

void share_out(uint64_t count, int threads, const std::function<void(const NextIndex&)>& work) {
  std::atomic<uint64_t> taken = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;
  const NextIndex next = [&]() -> std::optional<uint64_t> {
    const uint64_t index = taken++;
    return index < count && !failed ? std::optional(index) : std::nullopt;
  };
  const auto guarded = [&](const auto& action) {
    try {
      action();
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
  };

  std::vector<std::jthread> running;
  guarded([&] {
    while (running.size() < std::min<uint64_t>(threads, count))
      running.emplace_back([&] { guarded([&] { work(next); }); });
  });
  running.clear();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace opsmith
