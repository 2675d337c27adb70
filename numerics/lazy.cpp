#include "numerics/lazy.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "graph/errors.h"

namespace opsmith {
namespace {

/// A tensor of this many intervals stays in cache, so it is stored as soon as it is read a second time.
constexpr int64_t small_size = 64 * tile_size;
/// A larger one is computed afresh for each pass over it, unless a broadcast or a window makes too many.
constexpr int64_t most_passes = 8;

class KernelSource final : public WholeSource {
 public:
  KernelSource(TensorType type, std::vector<Lazy> operands, WholeKernel kernel)
      : WholeSource(std::move(type), std::move(operands)), kernel_(std::move(kernel)) {}

 private:
  void compute_all(Intervals& all) override {
    std::vector<const Intervals*> stored;
    for (const Lazy& operand : operands()) stored.push_back(&operand->store());
    kernel_(all, stored);
  }
  Use passed_on(Use use) const override { return use; }

  WholeKernel kernel_;
};

}  // namespace

std::shared_ptr<Intervals> new_tile(DType dtype, int64_t size) {
  // By size, since an unrolled loop keeps thousands of tiles of a few elements each.
  constexpr uint64_t fewest = 16;
  thread_local std::array<std::vector<std::unique_ptr<Intervals>>, std::bit_width<uint64_t>(tile_size)> pools;
  const auto capacity = static_cast<int64_t>(std::bit_ceil(std::max<uint64_t>(size, fewest)));
  auto& pool = pools.at(std::countr_zero<uint64_t>(capacity));
  if (pool.empty()) {
    auto& fresh = pool.emplace_back(std::make_unique<Intervals>(dtype, capacity));
    // Vector code computes on the lanes past the end too, where stray bits could be slow subnormals.
    std::fill(fresh->low(), fresh->high() + capacity + Intervals::padding, 0);
  }
  Intervals* const tile = pool.back().release();
  pool.pop_back();
  tile->reuse(dtype, size);
  return {tile, [&pool](Intervals* done) {
            constexpr size_t most_spare = 1024;
            std::unique_ptr<Intervals> owned(done);
            if (pool.size() < most_spare) pool.push_back(std::move(owned));
          }};
}

Source::Source(TensorType type, std::vector<Lazy> operands)
    : type_(std::move(type)),
      size_(type_.size()),
      operands_(std::move(operands)),
      recomputable_(size_ <= small_size ? size_ : most_passes * size_) {
  for (const Lazy& operand : operands_) depth_ = std::max(depth_, operand->depth_ + 1);
}

Tile Source::read(Request request) {
  if (last_tile_ && std::ranges::equal(request, last_request_)) return last_tile_;
  computed_ += size_of(request);
  if (!stored_ && computed_ > recomputable_) store();
  Tile tile = stored_ ? read_stored(request) : compute(request);
  // Another consumer is about to ask for the same, or, of a small broadcast operand, the next tile will.
  if (size_ <= tile_size || weak_from_this().use_count() > 1) {
    last_request_.assign(request.begin(), request.end());
    last_tile_ = tile;
  }
  return tile;
}

Tile Source::read_stored(Request request) const {
  const auto tile = new_tile(dtype(), size_of(request));
  int64_t at = 0;
  for (const Run& run : request) {
    tile->copy(at, *stored_, run.start, run.count, run.step);
    at += run.count;
  }
  return tile;
}

void Source::scan(int64_t start, int64_t count, const std::function<void(int64_t, const Intervals&)>& visit) {
  for (const int64_t end = start + count; start < end; start += tile_size) {
    visit(start, *read(Run{start, std::min(tile_size, end - start)}));
  }
}

const Intervals& Source::store() {
  // Linux grants such a request, and then kills the whole run when the pages are touched.
  constexpr int64_t bytes_per_element = 17;
  static const int64_t machine_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  if (size_ > machine_bytes / 2 / bytes_per_element)
    fail<NoReference>("the bounds of an intermediate {} would take over half of the memory",
                      to_string(type_));
  if (!stored_) {
    forget_reads();
    Intervals all(dtype(), size_);
    if (size_ > 0) compute_all(all);
    stored_ = std::move(all);
    operands_.clear();
    depth_ = 0;
  }
  return *stored_;
}

// Operands that only this source reads are about to be read for the last time: no need to store them too.
void Source::forget_reads() {
  computed_ = 0;
  for (const Lazy& operand : operands_) {
    if (operand.use_count() == 1) operand->forget_reads();
  }
}

void Source::compute_all(Intervals& all) {
  for (int64_t start = 0; start < size_; start += tile_size) {
    const Run run{start, std::min(tile_size, size_ - start)};
    all.copy(start, *compute({&run, 1}), 0, run.count);
  }
}

void Source::note(Use use) {
  const Use merged{use_.computed_with || use.computed_with, use_.scaled || use.scaled};
  if (merged == use_) return;
  use_ = merged;
  for (const Lazy& operand : operands_) operand->note(passed_on(use_));
}

WholeSource::WholeSource(TensorType type, std::vector<Lazy> operands)
    : Source(std::move(type), std::move(operands)) {
  store_when_read();
}

Tile WholeSource::compute(Request request) {
  store();
  return read(request);
}

Lazy whole(TensorType type, std::vector<Lazy> operands, WholeKernel kernel) {
  for (const Lazy& operand : operands) operand->note({.computed_with = true});
  return std::make_shared<KernelSource>(std::move(type), std::move(operands), std::move(kernel));
}

}  // namespace opsmith
