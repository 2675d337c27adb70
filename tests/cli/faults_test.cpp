#include <csignal>
#include <thread>

#include "tests/cli/program.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

class Faults : public Program {
 protected:
  Faults() {
    files_.write_graph("graphs/1.json", "Abs");
    files_.write_graph("graphs/2.json", "Neg");
    files_.write_graph("graphs/3.json", "Abs");
  }

  /// The fault strikes the middle one of three cases that share a job.
  void expect_one_verdict(const std::string& fault, const std::string& options, const std::string& verdict,
                          const std::string& reason) {
    expect(1, "run graphs --jobs 1 " + options + faulty("when=Neg,fault=" + fault));
    EXPECT_EQ(summary().at("verdicts"), Json({{"pass", 2}, {verdict, 1}}));
    EXPECT_THAT(results().at("graphs/2.json").at("reason").get<std::string>(), HasSubstr(reason));
  }

  /// Signals a run once its first case is logged and its second is on the way to a hang.
  void expect_clean_stop(int signal) {
    const Ran ran = shell(fmt::format(R"(
      {} run graphs --jobs 1 --out out {} &
      until [ -s out/results.jsonl ] || ! kill -0 $!; do sleep 0.02; done
      grep -ls "^PPid:.$!\$" /proc/[0-9]*/status > workers
      kill -{} $!
      wait $!)",
                                      program(), faulty("when=Neg,fault=hang"), signal));
    EXPECT_EQ(ran.status, 128 + signal) << ran;
    EXPECT_THAT(ran.out, HasSubstr("stopped early"));
    EXPECT_EQ(summary().at("verdicts"), Json({{"pass", 1}}));
    EXPECT_EQ(summary().at("complete"), false);

    std::string worker;
    ASSERT_TRUE(std::ifstream(files_ / "workers") >> worker);
    const auto is_alive = [&] { return shell("grep -s '^State:.[^ZX]' " + worker).status == 0; };
    for (int tries = 0; tries < 500 && is_alive(); ++tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    EXPECT_FALSE(is_alive());
  }
};

TEST_F(Faults, ACrashCostsOneCase) { expect_one_verdict("crash", "", "crash", "about to crash"); }
TEST_F(Faults, AHangCostsOneCase) { expect_one_verdict("hang", "--timeout 2s", "timeout", "2 s"); }
TEST_F(Faults, ABlowUpCostsOneCase) {
  expect_one_verdict("memory", "--memory 200M", "crash", "cap of 200 MiB");
}
TEST_F(Faults, AnUnwrittenElementIsCalledSo) {
  expect_one_verdict("unwritten", "", "wrong", "never written");
}
TEST_F(Faults, NonsenseCostsOneCase) { expect_one_verdict("nonsense", "", "crash", "is no reply"); }
TEST_F(Faults, ACrashThatDoesNotRecurSaysSo) {
  expect_one_verdict("crash-once", "", "crash", "did not happen again");
}
TEST_F(Faults, AFloodOfMessagesChangesNoVerdict) {
  EXPECT_LT(expect(0, "run graphs --jobs 1" + faulty("when=Neg,fault=flood")).err.size(), 1000);
  EXPECT_EQ(summary().at("verdicts"), Json({{"pass", 3}}));
}

TEST_F(Faults, CanBeLeftUnreduced) {
  expect(1, "run graphs --no-reduce" + faulty("when=Neg,fault=corrupt"));
  ASSERT_EQ(findings().size(), 1);
  EXPECT_EQ(document(findings()[0] / "finding.json").at("description"), "Neg(float32[40])");
  EXPECT_TRUE(fs::exists(findings()[0] / "test_data_set_0/output_0.pb"));
}

TEST_F(Faults, AKilledRunIsReadableAndResumes) {
  files_.write_graph("graphs/0.json", "Exp");
  const std::string run = fmt::format("{} run graphs --jobs 1 --out out --resume --split contiguous {}",
                                      program(), faulty("when=Neg"));
  shell(fmt::format(R"(
    OPSMITH_TEST_FAULT=hang {} &
    until grep -qs 1.json out/results.jsonl || ! kill -0 $!; do sleep 0.02; done
    kill -9 $!; wait $!)",
                    run));
  EXPECT_EQ(results().size(), 2);
  std::ofstream(files_ / "out/results.jsonl", std::ios::app) << R"({"format":1,"ca)";
  const std::string first = text_of(files_ / "out/results.jsonl");

  const Ran ran = shell(run);
  EXPECT_EQ(ran.status, 0) << ran;
  EXPECT_EQ(summary().at("verdicts"), Json({{"pass", 4}}));
  EXPECT_EQ(results().size(), 4);
  EXPECT_TRUE(text_of(files_ / "out/results.jsonl").starts_with(first.substr(0, first.find('\n'))));
  EXPECT_THAT(expect(2, "run graphs --resume --seed 5 --split contiguous" + faulty("when=Neg")).err,
              HasSubstr("had the seed 0"));
  EXPECT_EQ(results().size(), 4);
}

TEST_F(Faults, AResumedFuzzKeepsItsSeedAndItsFindings) {
  const std::string fuzz = "fuzz neg --shape 5 --dtype int32 --cases 3000 --resume" + faulty("fault=corrupt");
  const Ran killed = shell(fmt::format(R"(
    {} {} --out out &
    until [ -e out/.opsmith-checkpoint ] || ! kill -0 $!; do sleep 0.01; done
    kill -9 $!; wait $!)",
                                       program(), fuzz));
  const Ran ran = expect(1, fuzz);
  EXPECT_THAT(ran.err, HasSubstr("going on after"));
  EXPECT_THAT(killed.err, HasSubstr(fmt::format("seed {}\n", summary().at("seed").get<uint64_t>())));
  EXPECT_EQ(summary().at("verdicts"), Json({{"wrong", 3000}}));
  ASSERT_EQ(findings().size(), 1);
  EXPECT_EQ(document(findings()[0] / "finding.json").at("count"), 3000);
  EXPECT_TRUE(fs::exists(findings()[0] / "model.onnx"));
}

TEST_F(Faults, CtrlCWritesTheSummaryAndLeavesNoWorker) { expect_clean_stop(SIGINT); }
TEST_F(Faults, SigtermWritesTheSummaryAndLeavesNoWorker) { expect_clean_stop(SIGTERM); }

TEST_F(Faults, AFailedWriteIsNeverGreen) {
  // Room for the log and the messages, but not for the page.
  const Ran ran = shell("ulimit -f 4; " + program() + " run graphs --compile-only --out out");
  EXPECT_EQ(ran.status, 2);
  EXPECT_THAT(ran.err, HasSubstr("cannot write out/report.html"));
  EXPECT_FALSE(fs::exists(files_ / "out/summary.json"));
  EXPECT_EQ(opsmith("split graphs --shard 0/1 >/dev/full").status, 2);
}

TEST_F(Faults, AFindingIsReportedOnceWithAFolderThatStandsAlone) {
  const Ran ran = expect(1, "fuzz neg --shape 5x7 --dtype int32 --seed 1" + faulty("fault=corrupt"));
  EXPECT_THAT(ran.out, AllOf(HasSubstr("wrong: Neg(float32[1])\n  t0[0] is "), HasSubstr("allowed "),
                             HasSubstr("--seed 1 --case 0\n")));
  EXPECT_EQ(ran.out.find("replay:"), ran.out.rfind("replay:"));
  ASSERT_EQ(findings().size(), 1);
  const Json finding = document(findings()[0] / "finding.json");
  const Json expected = {{"format", 1}, {"verdict", "wrong"}, {"ops", {"Neg"}}, {"count", 10}};
  for (const auto& [key, value] : expected.items()) EXPECT_EQ(finding.at(key), value) << key;

  EXPECT_THAT(expect(2, "run out/findings").err, HasSubstr("would replace"));
  fs::rename(findings()[0], files_ / "kept");
  expect(0, "verify kept");
  expect(0, "run kept kept/graph.json");
  expect(1, "run kept" + faulty("fault=corrupt"));
  EXPECT_EQ(results().at("kept").at("input_set"), "test_data_set_0");
}

const std::string python = "\"${OPSMITH_TEST_PYTHON:-python3}\" ";

class Reproducer : public Program {
 protected:
  void SetUp() override {
    if (shell(python + "-c 'import onnxruntime, numpy'").status != 0)
      GTEST_SKIP() << "set OPSMITH_TEST_PYTHON to a Python that has onnxruntime and numpy";
  }
};

TEST_F(Reproducer, ShowsACopyThatOverrunsInputAndOutput) {
  const Ran found = opsmith("fuzz cast --shape 2 --dtype int4 --attr to=int4 --seed 1 --cases 1 --out out");
  if (!found.out.contains("onnxruntime 1.24.2") ||
      shell(python + "-c 'import onnxruntime; print(onnxruntime.__version__)'").out != "1.24.2\n")
    GTEST_SKIP() << "needs ONNX Runtime 1.24.2, which overruns in this Cast";
  fs::rename(findings().at(0), files_ / "kept");
  EXPECT_THAT(shell(python + "kept/repro.py").out, HasSubstr("memory beside output t0 was written to"));
}

TEST_F(Reproducer, FailsUntilTheOutputsAreAllowed) {
  // No real Tanh is correctly rounded, which a profile without budgets demands.
  files_.write("exact.json", R"({"format": 1, "name": "exact"})");
  expect(1, "fuzz tanh --shape 999 --dtype float32 --seed 1 --cases 1 --profile exact.json");
  fs::rename(findings().at(0), files_ / "kept");
  const Ran failing = shell(python + "kept/repro.py");
  EXPECT_EQ(failing.status, 1);
  EXPECT_THAT(failing.out, testing::ContainsRegex(R"(output t0\[[0-9]+\] is .*, allowed \[)")) << failing;

  for (const auto& [name, bound] : {std::pair{"low", -2.0F}, {"high", 2.0F}}) {
    const std::vector<float> bounds(999, bound);
    files_.write(fmt::format("kept/repro_data/{}_0.bin", name),
                 {reinterpret_cast<const char*>(bounds.data()), 4 * bounds.size()});
  }
  const Ran passing = shell(python + "kept/repro.py");
  EXPECT_EQ(passing.status, 0) << passing;
}

}  // namespace
}  // namespace opsmith
