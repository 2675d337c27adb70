#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>
#include <set>

#include "graph/errors.h"
#include "splitter/environment.h"
#include "splitter/partition.h"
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
  for (const fs::path& path : part_of(shard, paths, {}, {}, 2).files)
    names.insert(path.lexically_normal().lexically_relative(top));
  return names;
}

TEST(PartOf, DependsOnNeitherOrderNorSpellingNorPlace) {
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
  EXPECT_EQ(part_of({0, 4}, here, {}, {}, 1).plan, part_of({3, 4}, there, {}, {}, 1).plan);
  EXPECT_NE(part_of({0, 4}, here, {}, {}, 1).plan,
            part_of({0, 4}, here, {.is_contiguous = true}, {}, 1).plan);
  ASSERT_EQ(all.size(), here.size());
  for (const fs::path& path : here) EXPECT_EQ(all.count(path.lexically_relative(files / "here")), 1) << path;
}

TEST(PartOf, GivesAHeavyGraphAShardToItself) {
  const Workspace files;
  std::vector<fs::path> paths = write_tree(files, "light");
  paths.push_back(files.write_graph("heavy.json", "Neg", 100'000'000));
  EXPECT_EQ(part_of({0, 2}, paths, {}, {}, 1).files, std::vector{paths.back()});
}

TEST(PartOf, ContiguousShardsAreEqualRunsOfTheSortedPaths) {
  const Workspace files;
  std::vector<fs::path> paths;
  for (const char* name : {"e", "d", "c", "b", "a"}) paths.push_back(files.write(name, ""));
  const std::vector<std::vector<fs::path>> expected = {
      {paths[3], paths[4]}, {paths[1], paths[2]}, {paths[0]}, {}};
  for (uint64_t index = 0; index < 4; ++index)
    EXPECT_EQ(part_of({index, 4}, paths, {.is_contiguous = true}, {}, 1).files, expected[index]);
}

TEST(PartOf, RecordedDurationsOutweighEstimatesAndFollowAMovedTree) {
  const Workspace files;
  const std::vector<fs::path> paths = {
      files.write_graph("a/g.json", "Neg"), files.write_graph("b/g.json", "Neg"),
      files.write_graph("large.json", "Neg", 100'000'000), files.write_graph("new.json", "Neg")};
  files.write("out/results.jsonl", R"({"case": "/old/a/g.json", "seconds": 1}
{"case": "/old/b/g.json", "seconds": 9}
{"case": "large.json", "seconds": 1}
)");
  Splitting splitting;
  splitting.durations.read(files / "out");
  EXPECT_EQ(part_of({0, 2}, paths, splitting, {}, 1).files, std::vector{paths[1]});
  EXPECT_THAT([&] { splitting.durations.read(files.write("bad.jsonl", "\n{\"case\": \"a\"}")); },
              testing::ThrowsMessage<InvalidInput>(testing::HasSubstr("bad.jsonl: line 2")));
}

using Variables = std::map<std::string, std::string>;

std::string shard_in(const Variables& variables, std::optional<uint64_t> count = {}) try {
  const auto lookup = [&](const char* name) {
    return variables.contains(name) ? variables.at(name).c_str() : nullptr;
  };
  return shard_from_environment(count, lookup).transform(&Shard::text).value_or("none");
} catch (const InvalidInput& error) {
  return error.what();
}

Variables array_task(const char* task, const char* first, const char* last, const char* step) {
  return {{"SLURM_ARRAY_TASK_ID", task},
          {"SLURM_ARRAY_TASK_MIN", first},
          {"SLURM_ARRAY_TASK_MAX", last},
          {"SLURM_ARRAY_TASK_STEP", step},
          {"SLURM_ARRAY_TASK_COUNT", "4"}};
}

TEST(AutomaticShard, CountsAsEachSystemDoes) {
  for (const Variables& second_of_four :
       std::vector<Variables>{{{"CI_NODE_INDEX", "2"}, {"CI_NODE_TOTAL", "4"}},
                              {{"SYSTEM_JOBPOSITIONINPHASE", "2"}, {"SYSTEM_TOTALJOBSINPHASE", "4"}},
                              {{"CIRCLE_NODE_INDEX", "1"}, {"CIRCLE_NODE_TOTAL", "4"}},
                              {{"BUILDKITE_PARALLEL_JOB", "1"}, {"BUILDKITE_PARALLEL_JOB_COUNT", "4"}},
                              {{"TEST_SHARD_INDEX", "1"},
                               {"TEST_TOTAL_SHARDS", "4"},
                               {"CIRCLE_NODE_INDEX", "0"},
                               {"CIRCLE_NODE_TOTAL", "1"}},
                              array_task("1", "0", "3", "1"),
                              array_task("15", "10", "25", "5")}) {
    EXPECT_EQ(shard_in(second_of_four), "1/4") << second_of_four.begin()->first;
  }
  EXPECT_EQ(shard_in({{"JOB_COMPLETION_INDEX", "1"}}, 4), "1/4");
  EXPECT_EQ(shard_in({{"CI_NODE_TOTAL", "1"}}), "none");
  const Workspace files;
  shard_in({{"TEST_SHARD_STATUS_FILE", files / "status"}});
  EXPECT_TRUE(fs::exists(files / "status"));
}

TEST(AutomaticShard, NeverGuesses) {
  using testing::HasSubstr;
  EXPECT_THAT(shard_in({{"JOB_COMPLETION_INDEX", "1"}}), HasSubstr("auto/N"));
  EXPECT_THAT(shard_in({}, 4), HasSubstr("no variable"));
  EXPECT_THAT(shard_in(array_task("1", "0", "3", "1"), 8), HasSubstr("not one of 8"));
  EXPECT_THAT(shard_in(array_task("3", "0", "7", "1")), HasSubstr("not evenly spaced"));
  EXPECT_THAT(shard_in({{"CI_NODE_INDEX", "0"}, {"CI_NODE_TOTAL", "4"}}), HasSubstr("counted from 1"));
  EXPECT_THAT(shard_in({{"CI_NODE_INDEX", "x"}}), HasSubstr("CI_NODE_INDEX is 'x'"));
  EXPECT_THAT(shard_in({{"CI_NODE_INDEX", "1"},
                        {"CI_NODE_TOTAL", "2"},
                        {"TEST_SHARD_INDEX", "0"},
                        {"TEST_TOTAL_SHARDS", "4"}}),
              HasSubstr("say which"));
}

}  // namespace
}  // namespace opsmith
