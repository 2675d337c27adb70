#include "runner/pool.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <thread>

#include "graph/errors.h"
#include "runner/files.h"
#include "runner/machine.h"
#include "runner/memory_budget.h"
#include "runner/replay.h"
#include "tests/workspace.h"

namespace opsmith {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr int64_t mebibyte = 1 << 20;

struct Collector : Sink {
  void started(const BackendInfo&) override { ++workers; }
  void add(Result result) override {
    const std::scoped_lock lock(mutex);
    EXPECT_TRUE(results.emplace(result.name, result).second) << result.name << " came twice";
  }
  std::atomic<int> workers = 0;
  std::mutex mutex;
  std::map<std::string, Result> results;
};

class Pool : public testing::Test {
 protected:
  /// Cases named by number, each a small valid graph unless `spoil` throws.
  CaseSource cases(
      std::optional<uint64_t> count, const std::function<void(uint64_t)>& spoil = [](uint64_t) {}) {
    return {count, [this, spoil](uint64_t index, Case& subject) {
              subject.name = std::to_string(index);
              subject.replay = "again " + subject.name;
              spoil(index);
              subject.model = model_;
            }};
  }

  Workspace files_;
  Model model_ = read_model(files_.write_graph("neg.json", "Neg"));
  Collector sink_;
};

TEST_F(Pool, RunsEachCaseOnce) {
  run_cases(cases(40), {.jobs = 3}, sink_);
  EXPECT_EQ(sink_.workers, 3);
  ASSERT_EQ(sink_.results.size(), 40);
  for (const auto& [name, result] : sink_.results) EXPECT_EQ(result.verdict, Verdict::pass) << result.reason;
}

TEST_F(Pool, StartsNoMoreWorkersThanCases) {
  run_cases(cases(0), {.jobs = 64}, sink_);
  EXPECT_EQ(sink_.workers, 0);
  run_cases(cases(2), {.jobs = 64}, sink_);
  EXPECT_EQ(sink_.workers, 2);
}

TEST_F(Pool, WhatACaseThrowsIsItsVerdict) {
  const auto spoil = [](uint64_t index) {
    if (index == 0) throw InvalidInput("unreadable");
    if (index == 1) throw NoReference("unknowable");
    if (index == 2) throw std::bad_alloc();
    if (index == 3) throw std::out_of_range("our slip");
  };
  run_cases(cases(5, spoil), {.jobs = 1}, sink_);
  std::vector<std::string> lines;
  for (const auto& [name, result] : sink_.results)
    lines.push_back(fmt::format("{}|{}|{}", to_string(result.verdict), result.reason, result.replay));
  EXPECT_THAT(lines, ElementsAre("invalid|unreadable|again 0", "inconclusive|unknowable|again 1",
                                 "inconclusive|opsmith ran out of memory|again 2",
                                 "inconclusive|a fault in opsmith: our slip|again 3", "pass||again 4"));
}

TEST_F(Pool, AFailingSinkEndsAnEndlessRun) {
  struct : Sink {
    void add(Result result) override {
      if (result.name == "5") throw std::runtime_error("disk full");
    }
  } failing;
  EXPECT_THAT([&] { run_cases(cases(std::nullopt), {.jobs = 2}, failing); },
              testing::ThrowsMessage<std::runtime_error>("disk full"));
}

TEST_F(Pool, ReportsNothingOnceStopped) {
  std::atomic<bool> stop = false;
  run_cases(cases(std::nullopt, [&](uint64_t index) { stop = index == 3; }), {.jobs = 1, .stop = &stop},
            sink_);
  EXPECT_EQ(sink_.results.size(), 3);
}

TEST_F(Pool, ChecksSomethingHoweverShortTheTime) {
  run_cases(cases(std::nullopt), {.jobs = 1, .duration = Seconds(1e-9)}, sink_);
  EXPECT_EQ(sink_.results.size(), 1);
}

TEST_F(Pool, RunsACaseOverTheBudgetButNotOneThatCannotFit) {
  const auto large = files_.write_graph("large.json", "Neg", 7 * mebibyte);  // 56 MiB in and out.
  const auto huge = files_.write_graph("huge.json", "Neg", 1024 * 1024 * mebibyte / 2);
  RunOptions options{.check = {.input_sets = 1}, .memory_bytes = 64 * mebibyte, .jobs = 2};
  run_cases(file_cases({large, huge, files_ / "neg.json"}, {}, options), options, sink_);
  EXPECT_EQ(sink_.results.at(large).verdict, Verdict::pass) << sink_.results.at(large).reason;
  EXPECT_EQ(sink_.results.at(files_ / "neg.json").verdict, Verdict::pass);
  EXPECT_EQ(sink_.results.at(huge).verdict, Verdict::inconclusive);
  EXPECT_THAT(sink_.results.at(huge).reason, HasSubstr("alone take 4096.0 GiB, and only 64 MiB"));
}

TEST_F(Pool, LimitsGrowWithTheCaseAndStayInsideTheMachine) {
  const Graph large = read_model(files_.write_graph("large.json", "Neg", 1024 * mebibyte)).graph;
  const RunOptions options{.memory_bytes = 16384 * mebibyte};
  EXPECT_GT(limits_for(large, options).timeout, 2 * limits_for(model_.graph, options).timeout);
  EXPECT_EQ(limits_for(large, {.timeout = Seconds(3)}).timeout, Seconds(3));
  EXPECT_EQ(limits_for(large, options).memory_bytes, 16384 * mebibyte);
  EXPECT_EQ(limits_for(model_.graph, options).memory_bytes / mebibyte, 2048);
}

TEST_F(Pool, AFileGetsTheSameInputsHoweverItsPathIsSpelled) {
  const CaseSource source = file_cases({files_ / "neg.json", files_ / "./neg.json"}, {.seed = 5}, {});
  std::array<Case, 3> made;
  source.make(0, made[0]);
  source.make(1, made[1]);
  file_cases({files_ / "neg.json"}, {.seed = 6}, {}).make(0, made[2]);
  EXPECT_EQ(made[0].seed, made[1].seed);
  EXPECT_NE(made[0].seed, made[2].seed);
}

TEST(MemoryBudget, NeverLendsMoreThanItHasUnlessToOneAlone) {
  MemoryBudget budget(100);
  std::atomic<int64_t> lent = 0;
  share_out(2000, 8, [&](const NextIndex& next) {
    while (const std::optional<uint64_t> index = next()) {
      const auto wanted = static_cast<int64_t>(1 + (*index * 37 % 130));
      if (!budget.try_exchange(0, wanted)) budget.acquire(wanted);
      EXPECT_LE(lent += wanted, std::max<int64_t>(wanted, 100));
      std::this_thread::yield();
      lent -= wanted;
      budget.release(wanted);
    }
  });
}

TEST(MemoryBudget, SmallRequestsDoNotOvertakeALargeOne) {
  MemoryBudget budget(100);
  budget.acquire(10);
  ASSERT_TRUE(budget.try_exchange(10, 20));
  std::jthread large([&] { budget.acquire(500); });
  while (budget.waiting() == 0) std::this_thread::yield();
  EXPECT_FALSE(budget.try_exchange(20, 1));
  budget.release(20);
  large.join();
  EXPECT_FALSE(budget.try_exchange(0, 1));
  budget.release(500);
  EXPECT_TRUE(budget.try_exchange(0, 1));
}

TEST(Machine, HeedsTheTightestControlGroupOfVersion2) {
  const Workspace root;
  root.write("proc/meminfo", "MemTotal: 9000 kB\nMemAvailable:    8000 kB\n");
  EXPECT_EQ(available_memory(root.root()), 8000 * 1024);
  root.write("proc/self/cgroup", "0::/jobs/ours\n");
  root.write("sys/fs/cgroup/jobs/ours/memory.max", "max\n");
  root.write("sys/fs/cgroup/jobs/ours/cpu.max", "max 100000\n");
  root.write("sys/fs/cgroup/jobs/memory.max", "5000\n");
  root.write("sys/fs/cgroup/jobs/memory.current", "3000\n");
  root.write("sys/fs/cgroup/jobs/memory.stat", "anon 2000\ninactive_file 700\nactive_file 300\n");
  root.write("sys/fs/cgroup/jobs/cpu.max", "50000 100000\n");
  EXPECT_EQ(available_memory(root.root()), 3000);
  EXPECT_EQ(usable_cores(root.root()), 1);
}

TEST(Machine, HeedsAContainersControlGroupOfVersion1) {
  const Workspace root;
  root.write("proc/meminfo", "MemAvailable: 8000 kB\n");
  root.write("proc/self/cgroup", "4:memory:/docker/abc\n2:cpu,cpuacct:/docker/abc\n");
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "5000\n");
  root.write("sys/fs/cgroup/memory/memory.usage_in_bytes", "1500\n");
  root.write("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 500\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n");
  root.write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(available_memory(root.root()), 4000);
  EXPECT_EQ(usable_cores(root.root()), 1);
}

TEST(ShellLine, IsReadBackByAShell) {
  const Workspace files;
  const Strings words = {"plain", "",  "a b",  "it's", "$HOME", "`id`", "[]",
                         "*",     "~", "a\nb", "\\",   "é;",    "#"};
  const std::string command =
      fmt::format("printf '%s|' {} > {}", shell_line(words), shell_line({files / "out"}));
  ASSERT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)
  EXPECT_EQ(text_of(files / "out"), fmt::format("{}|", fmt::join(words, "|")));
  EXPECT_EQ(shell_line({"a=b/opsmith", "--attr", "axis=-1"}), "'a=b/opsmith' --attr axis=-1");
}

}  // namespace
}  // namespace opsmith
