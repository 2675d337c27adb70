#include "runner/memory_budget.h"

namespace opsmith {

bool MemoryBudget::try_exchange(int64_t held, int64_t wanted) {
  const std::scoped_lock lock(mutex_);
  if (serving_ != next_ticket_ || wanted > bytes_ - (held_ - held)) return false;
  held_ += wanted - held;
  return true;
}

void MemoryBudget::acquire(int64_t wanted) {
  std::unique_lock lock(mutex_);
  const uint64_t ticket = next_ticket_++;
  changed_.wait(lock, [&] { return serving_ == ticket && (held_ == 0 || wanted <= bytes_ - held_); });
  held_ += wanted;
  ++serving_;
  changed_.notify_all();
}

void MemoryBudget::release(int64_t held) {
  const std::scoped_lock lock(mutex_);
  held_ -= held;
  changed_.notify_all();
}

uint64_t MemoryBudget::waiting() {
  const std::scoped_lock lock(mutex_);
  return next_ticket_ - serving_;
}

}  // namespace opsmith
