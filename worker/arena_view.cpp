#include "worker/arena_view.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>

#include "worker/posix.h"

namespace opsmith::worker {
namespace {

/// Address space is free, and moving a mapping is not.
constexpr size_t least_capacity = size_t{256} << 20U;

/// MADV_POPULATE_READ, which older C libraries do not name. In shared memory it maps pages for writing too.
constexpr int populate = 22;

size_t whole_pages(size_t size) {
  static const size_t page = sysconf(_SC_PAGESIZE);
  return (size + page - 1) / page * page;
}

}  // namespace

void ArenaView::prepare(size_t size) {
  size = whole_pages(size);
  if (!data_ || size > capacity_) {
    const size_t capacity = std::bit_ceil(std::max(size, least_capacity));
    if (access_ == Access::own) checked(ftruncate(fd_, capacity), "cannot grow the shared memory");
    const int protection = access_ == Access::read ? PROT_READ : PROT_READ | PROT_WRITE;
    void* address = mmap(nullptr, capacity, protection, MAP_SHARED, fd_, 0);
    checked(address == MAP_FAILED ? -1 : 0, "cannot map the shared memory");
    data_ = {static_cast<std::byte*>(address), [capacity](std::byte* start) { munmap(start, capacity); }};
    capacity_ = capacity;
    prepared_ = 0;
  }
  if (size <= prepared_) return;
  // Only a saving: where the kernel declines, pages come at their first use.
  madvise(data_.get() + prepared_, size - prepared_, populate);
  prepared_ = size;
}

void ArenaView::shrink(size_t size) {
  size = whole_pages(size);
  if (size >= prepared_) return;
  if (access_ == Access::own) {
    checked(fallocate(fd_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, size, capacity_ - size),
            "cannot free the shared memory");
  }
  prepared_ = size;
}

}  // namespace opsmith::worker
