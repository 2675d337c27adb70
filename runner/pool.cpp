#include "runner/pool.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <limits>
#include <thread>
#include <vector>

#include "runner/job.h"

namespace opsmith {

void run_cases(const CaseSource& source, const RunOptions& options, Sink& sink) {
  // The rest is for the workers themselves, and for estimates that fall short.
  MemoryBudget budget(options.memory() / 5 * 4);
  const auto start = std::chrono::steady_clock::now();
  const auto is_late = [&] {
    return options.duration && std::chrono::steady_clock::now() - start >= *options.duration;
  };
  const uint64_t count = source.count.value_or(std::numeric_limits<uint64_t>::max());

  share_out(count, options.job_count(), [&](const NextIndex& next) {
    Job job(options.backend, budget);
    if (const std::optional<Backend>& backend = job.backend()) sink.started(backend->info());
    while (const std::optional<uint64_t> index = next()) {
      Result result = job.run(source, *index, options);
      // The signal that stopped the run may have reached the worker too, which is no crash.
      if (options.stopped()) return;
      sink.add(std::move(result));
      if (is_late()) return;
    }
  });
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
