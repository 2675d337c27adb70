#include "splitter/shard.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <set>

#include "graph/errors.h"
#include "tests/workspace.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

TEST(Shard, ParsesOnlyAShardThatExists) {
  EXPECT_EQ(Shard::parse("3/4").text(), "3/4");
  for (const char* text : {"4/4", "0/0", "-1/4", "1", "1/", "/4", "1/4/2", "a/b", "1.5/4", ""})
    EXPECT_THROW(Shard::parse(text), InvalidInput) << text;
}

RC_GTEST_PROP(Shard, NumberedCasesAddUp, ()) {
  const auto cases = *rc::gen::inRange<uint64_t>(0, 50);
  const auto count = *rc::gen::inRange<uint64_t>(1, 9);
  std::vector<int> times(cases);
  for (Shard shard{0, count}; shard.index < count; ++shard.index) {
    for (uint64_t position = 0; position < shard.share_of(cases); ++position)
      ++times.at(shard.case_at(position));
  }
  RC_ASSERT(times == std::vector<int>(cases, 1));
}

RC_GTEST_PROP(Balance, NoShardLeadsAnotherByMoreThanItsCheapestCase, ()) {
  const auto costs = *rc::gen::container<std::vector<int64_t>>(rc::gen::inRange<int64_t>(1, 1000));
  const auto count = *rc::gen::inRange<uint64_t>(1, 9);
  const std::vector<uint64_t> shards = balance(costs, count);
  std::vector<int64_t> loads(count);
  for (size_t i = 0; i < costs.size(); ++i) loads.at(shards[i]) += costs[i];
  for (size_t i = 0; i < costs.size(); ++i) RC_ASSERT(loads[shards[i]] - costs[i] <= std::ranges::min(loads));
}

/// Files of equal cost and equal names, a broken one, and a link.
std::vector<fs::path> write_tree(const Workspace& files, const fs::path& top) {
  std::vector<fs::path> paths = {files.write(top / "broken.json", "{")};
  for (const char* folder : {"a", "b", "c"}) {
    for (const char* name : {"one.json", "two.json", "three.json"})
      paths.push_back(files.write_graph(top / folder / name, "Neg"));
  }
  fs::create_symlink("a/one.json", paths.emplace_back(files / top / "link.json"));
  return paths;
}

std::set<fs::path> names_in(const Shard& shard, const std::vector<fs::path>& paths, const fs::path& top) {
  std::set<fs::path> names;
  for (const fs::path& path : files_of(shard, paths, {}, 2))
    names.insert(path.lexically_normal().lexically_relative(top));
  return names;
}

TEST(FilesOf, DependsOnNeitherOrderNorSpellingNorPlace) {
  const Workspace files;
  const std::vector<fs::path> here = write_tree(files, "here");
  std::vector<fs::path> there = write_tree(files, "far/away");
  std::ranges::reverse(there);
  there[2] = files / "far/away/a/.." / there[2].lexically_relative(files / "far/away");

  std::multiset<fs::path> all;
  for (Shard shard{0, 4}; shard.index < 4; ++shard.index) {
    const std::set<fs::path> names = names_in(shard, here, files / "here");
    EXPECT_EQ(names, names_in(shard, there, files / "far/away"));
    EXPECT_GE(names.size(), 2);
    all.insert(names.begin(), names.end());
  }
  ASSERT_EQ(all.size(), here.size());
  for (const fs::path& path : here) EXPECT_EQ(all.count(path.lexically_relative(files / "here")), 1) << path;
}

TEST(FilesOf, GivesAHeavyGraphAShardToItself) {
  const Workspace files;
  std::vector<fs::path> paths = write_tree(files, "light");
  paths.push_back(files.write_graph("heavy.json", "Neg", 100'000'000));
  EXPECT_EQ(files_of({0, 2}, paths, {}, 1), std::vector{paths.back()});
}

}  // namespace
}  // namespace opsmith
