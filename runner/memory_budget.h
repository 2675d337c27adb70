#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>

namespace opsmith {

/// The memory that jobs share. Requests that have to wait are served in order, so none starves, and one for
/// more than the whole budget is served when nothing else is held.
class MemoryBudget {
 public:
  explicit MemoryBudget(int64_t bytes) : bytes_(bytes) {}

  /// Trades a holding for another, if there is room and nobody is waiting.
  bool try_exchange(int64_t held, int64_t wanted);
  /// Waits for room. The caller must hold nothing meanwhile.
  void acquire(int64_t wanted);
  void release(int64_t held);
  /// How many requests are waiting.
  uint64_t waiting();

 private:
  int64_t bytes_;
  std::mutex mutex_;
  std::condition_variable changed_;
  int64_t held_ = 0;
  uint64_t next_ticket_ = 0;
  uint64_t serving_ = 0;
};

}  // namespace opsmith
