#include "splitter/shard.h"

#include <algorithm>
#include <charconv>
#include <functional>
#include <new>
#include <numeric>
#include <queue>

#include "graph/errors.h"
#include "runner/pool.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

bool read_number(std::string_view text, uint64_t& number) {
  const auto [end, error] =
      std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), number);
  return error == std::errc{} && end == std::to_address(text.end());
}

int64_t cost_of(const fs::path& file, const ReadOptions& reading) {
  // In elements touched. Compiling costs about this much, however small the tensors.
  constexpr int64_t per_case = 400'000;
  constexpr int64_t per_node = 50'000;
  constexpr int64_t most = int64_t{1} << 44;  // Sums of these stay far from overflow.
  try {
    const Graph graph = read_model(file, reading).graph;
    return per_case + (per_node * std::ssize(graph.nodes)) + std::min(estimate_work(graph), most);
  } catch (const std::bad_alloc&) {
    throw;  // Another machine might read it, and then disagree on the partition.
  } catch (const std::exception&) {
    return per_case;  // The shard that gets it reports why.
  }
}

/// A real path from its last letter back, so that files compare by where they lie in a tree before they
/// compare by where the tree lies.
std::string identity_of(const fs::path& file) {
  std::error_code ignored;
  // A link to a file is a case of its own, under its own name.
  std::string text = fs::is_directory(file, ignored)
                         ? fs::canonical(file)
                         : fs::canonical(fs::absolute(file).parent_path()) / file.filename();
  std::ranges::reverse(text);
  return text;
}

std::vector<size_t> positions(size_t count) {
  std::vector<size_t> all(count);
  std::ranges::iota(all, 0);
  return all;
}

}  // namespace

Shard Shard::parse(std::string_view text) {
  Shard shard;
  const size_t slash = text.find('/');
  require(slash != std::string_view::npos && read_number(text.substr(0, slash), shard.index) &&
              read_number(text.substr(slash + 1), shard.count) && shard.count > 0,
          "'{}' is not a shard: write it as I/N, such as 0/4", text);
  require(shard.index < shard.count, "there is no shard {}: shards count from 0, so the last is {}/{}", text,
          shard.count - 1, shard.count);
  return shard;
}

std::string Shard::text() const { return fmt::format("{}/{}", index, count); }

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

std::vector<fs::path> files_of(const Shard& shard, const std::vector<fs::path>& files,
                               const ReadOptions& reading, int threads) {
  if (shard.count == 1) return files;
  Strings identities(files.size());
  std::ranges::transform(files, identities.begin(), identity_of);
  std::vector<size_t> order = positions(files.size());
  std::ranges::sort(order, {}, [&](size_t position) -> const std::string& { return identities[position]; });

  std::vector<int64_t> costs(files.size());
  share_out(files.size(), threads, [&](const NextIndex& next) {
    while (const std::optional<uint64_t> rank = next()) costs[*rank] = cost_of(files[order[*rank]], reading);
  });

  const std::vector<uint64_t> shards = balance(costs, shard.count);
  std::vector<bool> is_ours(files.size());
  for (size_t rank = 0; rank < files.size(); ++rank) is_ours[order[rank]] = shards[rank] == shard.index;
  std::vector<fs::path> ours;
  for (size_t position = 0; position < files.size(); ++position) {
    if (is_ours[position]) ours.push_back(files[position]);
  }
  return ours;
}

}  // namespace opsmith
