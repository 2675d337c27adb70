#include "splitter/partition.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <new>
#include <numeric>
#include <queue>
#include <ranges>

#include "graph/choices.h"
#include "graph/errors.h"
#include "runner/pool.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

std::vector<size_t> positions(size_t count) {
  std::vector<size_t> all(count);
  std::ranges::iota(all, 0);
  return all;
}

std::string real_path(const fs::path& file) {
  std::error_code ignored;
  // A link to a file is a case of its own, under its own name.
  return fs::is_directory(file, ignored) ? fs::canonical(file)
                                         : fs::canonical(fs::absolute(file).parent_path()) / file.filename();
}

/// Positions in the order of the real paths. Read from their last letters back, files compare by where they
/// lie in a tree before they compare by where the tree lies.
std::vector<size_t> sorted_positions(const std::vector<fs::path>& files, bool backwards) {
  Strings paths(std::from_range, files | std::views::transform(real_path));
  if (backwards) std::ranges::for_each(paths, std::ranges::reverse);
  std::vector<size_t> order = positions(files.size());
  std::ranges::sort(order, {}, [&](size_t position) -> const std::string& { return paths[position]; });
  return order;
}

double estimate_of(const fs::path& file, const ReadOptions& reading) try {
  return estimate_seconds(read_model(file, reading).graph);
} catch (const std::bad_alloc&) {
  throw;  // Another machine might read it, and then disagree on the partition.
} catch (const std::exception&) {
  return estimate_seconds({});  // The shard that gets it reports why.
}

/// In microseconds.
std::vector<int64_t> costs_of(const std::vector<fs::path>& files, const Durations& durations,
                              const ReadOptions& reading, int threads) {
  std::vector<std::optional<double>> recorded;
  for (const fs::path& file : files) recorded.push_back(durations.seconds_of(file));
  std::vector<double> estimates(files.size(), 1);
  if (std::ranges::contains(recorded, std::optional<double>())) {
    share_out(files.size(), threads, [&](const NextIndex& next) {
      while (const std::optional<uint64_t> index = next())
        estimates[*index] = estimate_of(files[*index], reading);
    });
  }
  double took = 0;
  double expected = 0;
  for (const auto& [record, estimate] : std::views::zip(recorded, estimates)) {
    took += record.value_or(0);
    expected += record ? estimate : 0;
  }
  const double scale = took > 0 ? took / expected : 1;
  constexpr double most = 0x1p40;  // Sums of these stay far from overflow.
  std::vector<int64_t> costs;
  for (const auto& [record, estimate] : std::views::zip(recorded, estimates))
    costs.push_back(std::llround(std::clamp(record.value_or(scale * estimate) * 1e6, 1.0, most)));
  return costs;
}

std::vector<uint64_t> equal_runs(size_t count, uint64_t shard_count) {
  std::vector<uint64_t> shards;
  for (size_t rank = 0; rank < count; ++rank) shards.push_back(rank / Shard{0, shard_count}.share_of(count));
  return shards;
}

std::string plan_of(const std::vector<fs::path>& files, const std::vector<uint64_t>& shards) {
  uint64_t digest = 0;
  for (const auto& [file, shard] : std::views::zip(files, shards)) {
    std::error_code ignored;
    digest += derive_seed(derive_seed(shard, fs::file_size(file, ignored)), file.filename().native());
  }
  return fmt::format("{} files in partition {:016x}", files.size(), digest);
}

}  // namespace

std::vector<uint64_t> balance(std::span<const int64_t> costs, uint64_t shard_count) {
  std::vector<size_t> order = positions(costs.size());
  std::ranges::stable_sort(order, std::greater{}, [&](size_t position) { return costs[position]; });

  using Load = std::pair<int64_t, uint64_t>;
  std::priority_queue<Load, std::vector<Load>, std::greater<>> lightest;
  for (uint64_t shard = 0; shard < std::min<uint64_t>(shard_count, costs.size()); ++shard)
    lightest.emplace(0, shard);

  std::vector<uint64_t> shards(costs.size());
  for (const size_t position : order) {
    const auto [load, shard] = lightest.top();
    lightest.pop();
    lightest.emplace(load + costs[position], shard);
    shards[position] = shard;
  }
  return shards;
}

Part part_of(const Shard& shard, const std::vector<fs::path>& files, const Splitting& splitting,
             const ReadOptions& reading, int threads) {
  if (shard.count == 1) return {files};
  const std::vector<size_t> order = sorted_positions(files, !splitting.is_contiguous);
  std::vector<fs::path> sorted;
  for (const size_t position : order) sorted.push_back(files[position]);
  const std::vector<uint64_t> shards =
      splitting.is_contiguous ? equal_runs(files.size(), shard.count)
                              : balance(costs_of(sorted, splitting.durations, reading, threads), shard.count);

  std::vector<bool> is_ours(files.size());
  for (size_t rank = 0; rank < files.size(); ++rank) is_ours[order[rank]] = shards[rank] == shard.index;
  Part part{.plan = plan_of(sorted, shards)};
  for (size_t position = 0; position < files.size(); ++position) {
    if (is_ours[position]) part.files.push_back(files[position]);
  }
  return part;
}

}  // namespace opsmith
