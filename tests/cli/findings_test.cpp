// Reduction, known issues and the engines, through the program.

#include <set>

#include "tests/cli/program.h"

namespace opsmith {
namespace {

using testing::HasSubstr;

class Findings : public Program {
 protected:
  Json only_finding() const {
    EXPECT_EQ(findings().size(), 1);
    return document(findings().at(0) / "finding.json");
  }

  void write_chain(const std::string& name, const std::string& dtype, const std::string& nodes) const {
    files_.write(name,
                 fmt::format(R"({{"input_desc": [{{"tensor_name": "x", "data_type": "{}", "shape": [6, 50]}}],
                                        "op_desc": [{}]}})",
                             dtype, nodes));
  }

  /// Accepts what the first seed finds, and expects nothing more of the second.
  void accept_all_of(const std::string& fuzz) const {
    expect(1, fuzz + " --seed 1");
    opsmith("accept out --known known.json");
    expect(0, fuzz + " --seed 2 --known known.json");
  }

  Ran with_planted(const std::string& fault, const std::string& fuzz) const {
    return shell(fmt::format("OPSMITH_TEST_FAULT={} {} {} --seed 2 --known known.json --out out", fault,
                             program(), fuzz));
  }

  bool is_on_the_runtime_with_known_bugs() const { return opsmith("backends").out.contains("1.24."); }
};

constexpr auto silu_among_others = R"({"name": "Abs", "input_desc": ["x"], "output_desc": "a"},
  {"name": "Sigmoid", "input_desc": ["a"], "output_desc": "s"}, {"name": "Mul", "input_desc": ["a", "s"], "output_desc": "m"},
  {"name": "Transpose", "input_desc": ["m"], "output_desc": "t"}, {"name": "Neg", "input_desc": ["t"], "output_desc": "y"})";

TEST_F(Findings, ReductionKeepsOnlyWhatTheFailureNeeds) {
  write_chain("graph.json", "float16", silu_among_others);
  expect(1, "reduce graph.json" + faulty("when=Transpose,fault=crash"));
  const Json finding = only_finding();
  EXPECT_EQ(finding.at("verdict"), "crash");
  EXPECT_EQ(finding.at("description"), "Transpose(float32[1])");
  EXPECT_EQ(finding.at("causes").at(0).at("triggers"), Json::array());
}

TEST_F(Findings, AreReducedWhenOnlyCompiledToo) {
  write_chain("graph.json", "float32", silu_among_others);
  expect(1, "run graph.json --compile-only" + faulty("when=Sigmoid,at=compile,fault=abort"));
  EXPECT_EQ(only_finding().at("description"), "Sigmoid(float32[1])");
}

TEST_F(Findings, NameThePassThatARealBugNeeds) {
  if (!is_on_the_runtime_with_known_bugs()) GTEST_SKIP() << "the bug is known in ONNX Runtime 1.24";
  write_chain("graph.json", "float64", silu_among_others);
  EXPECT_THAT(expect(1, "run graph.json").out, HasSubstr("only when optimised: Failed to find kernel"));
  const Json cause = only_finding().at("causes").at(0);
  EXPECT_EQ(cause.at("ops"), Json({"Mul", "Sigmoid"}));
  EXPECT_EQ(cause.at("dtypes"), Json({"float64"}));
  EXPECT_EQ(cause.at("pass"), "QuickGeluFusion");
  EXPECT_THAT(text_of(findings()[0] / "report.md"), HasSubstr("t1: float64[1] = Mul(x0, t0)"));
  expect(0, "run graph.json --backend onnxruntime:opt=none");
}

TEST_F(Findings, OneFaultInManyGraphsIsOneFinding) {
  expect(1, "fuzz --seed 1 --cases 60 abs neg --dtype float32 --nodes 2" + faulty("when=Neg,fault=abort"));
  const std::vector<std::filesystem::path> all = findings();
  const auto is_crash = [](const auto& folder) { return folder.filename().string().starts_with("crash"); };
  ASSERT_EQ(std::ranges::count_if(all, is_crash), 1);
  const Json finding = document(*std::ranges::find_if(all, is_crash) / "finding.json");
  EXPECT_EQ(finding.at("ops"), Json({"Neg"}));
  EXPECT_GE(finding.at("count"), 30);
}

TEST_F(Findings, AKnownCauseHoldsAcrossSeedsAndHidesNoNewFault) {
  if (!is_on_the_runtime_with_known_bugs()) GTEST_SKIP() << "the bug is known in ONNX Runtime 1.24";
  const std::string fuzz = "fuzz erf --dtype float32 --cases 40" + faulty("when=Erf");
  expect(1, fuzz + " --seed 1");
  EXPECT_EQ(only_finding().at("causes").at(0).at("triggers"), Json({"NaN"}));
  EXPECT_THAT(opsmith("accept out --known known.json").out, HasSubstr("Added 1 issue"));
  EXPECT_THAT(opsmith("accept out --known known.json").out, HasSubstr("Added 0 issues"));

  expect(0, fuzz + " --seed 2 --known known.json");
  EXPECT_EQ(summary().at("findings"), 0);
  EXPECT_EQ(summary().at("known").size(), 1);
  EXPECT_EQ(
      shell("OPSMITH_TEST_FAULT=corrupt " + program() + ' ' + fuzz + " --seed 2 --known known.json --out out")
          .status,
      1);
  EXPECT_EQ(only_finding().at("causes").at(0).at("triggers"), Json::array());
}

TEST_F(Findings, AKnownCauseHidesNoNewFaultOnAnotherOddValue) {
  if (!is_on_the_runtime_with_known_bugs()) GTEST_SKIP() << "the bug is known in ONNX Runtime 1.24";
  const std::string fuzz = "fuzz erf --dtype float32 --cases 40" + faulty("when=Erf");
  accept_all_of(fuzz);
  EXPECT_EQ(with_planted("infinity", fuzz).status, 1);
  EXPECT_THAT(only_finding().at("causes").at(0).at("triggers"), testing::Contains("infinity"));
}

TEST_F(Findings, AKnownCauseWithNoTriggerHidesNoWiderFault) {
  if (!is_on_the_runtime_with_known_bugs()) GTEST_SKIP() << "the bug is known in ONNX Runtime 1.24";
  const std::string fuzz =
      "fuzz reverse_sequence --dtype float32 --cases 40" + faulty("when=ReverseSequence");
  accept_all_of(fuzz);
  EXPECT_EQ(document("known.json").at("issues").at(0).at("causes").at(0).at("triggers"), Json::array());
  const Ran ran = with_planted("corrupt", fuzz);
  EXPECT_EQ(ran.status, 1);
  EXPECT_THAT(ran.err, HasSubstr("its control fails too now"));
}

TEST_F(Findings, ACauseIsTriedOnOtherOddValues) {
  if (!is_on_the_runtime_with_known_bugs()) GTEST_SKIP() << "the bug is known in ONNX Runtime 1.24";
  // One case, so that only trials can have added to its cause.
  const auto triggers_of = [&](const std::string& fuzz) {
    expect(1, fuzz + " --dtype float32 --cases 1 --seed 1");
    const Json causes = only_finding().at("causes");
    std::set<std::string> triggers;
    for (const Json& cause : causes) triggers.insert_range(cause.at("triggers").get<Strings>());
    return triggers;
  };
  EXPECT_THAT(triggers_of("fuzz lrn --shape 1x64x4x4 --attr size=3 --attr alpha=0.0001"),
              testing::IsSupersetOf({"NaN", "infinity"}));
  EXPECT_THAT(triggers_of("fuzz erf --shape 1000"), testing::ElementsAre("NaN"));
}

TEST_F(Findings, AWrongShapeFromAPassIsOneFindingWhateverReadsIt) {
  if (!is_on_the_runtime_with_known_bugs()) GTEST_SKIP() << "the bug is known in ONNX Runtime 1.24";
  // The runtime drops a Slice over a whole axis, even one that steps.
  const auto write = [&](const std::string& name, const std::string& reader) {
    write_chain(name, "float32",
                R"({"name": "Abs", "input_desc": ["x"], "output_desc": "a"},
      {"name": "Slice", "input_desc": ["a"], "output_desc": "s",
       "attr": {"starts": [0], "ends": [9223372036854775807], "steps": [6]}},)" +
                    reader);
  };
  write("graphs/1.json",
        R"({"name": "Squeeze", "input_desc": ["s"], "output_desc": "y", "attr": {"axes": [0]}})");
  write("graphs/2.json", R"({"name": "Tanh", "input_desc": ["s"], "output_desc": "y"})");
  expect(1, "run graphs");
  const Json finding = only_finding();
  EXPECT_EQ(finding.at("count"), 2);
  EXPECT_EQ(finding.at("verdict"), "wrong");
  EXPECT_EQ(finding.at("causes").at(0).at("pass"), "EliminateSlice");
}

TEST_F(Findings, ACrashIsNotPutDownToWrongValuesBeforeIt) {
  if (!is_on_the_runtime_with_known_bugs()) GTEST_SKIP() << "the bug is known in ONNX Runtime 1.24";
  // With no channels, the runtime leaves this Conv's result unwritten, and crashes when it fuses the Mul.
  files_.write("graph.json",
               R"({"input_desc": [{"tensor_name": "x", "data_type": "float32", "shape": [1, 0, 1, 1]}],
    "op_desc": [{"name": "Conv", "output_desc": "c", "input_desc":
                 ["x", {"tensor_name": "w", "data_type": "float32", "shape": [1, 0, 1, 1], "value": []}]},
                {"name": "Mul", "output_desc": "y", "input_desc":
                 ["c", {"tensor_name": "k", "data_type": "float32", "shape": [1, 1, 1], "value": 2}]}]})");
  expect(1, "run graph.json");
  EXPECT_EQ(only_finding().at("verdict"), "crash");
  EXPECT_EQ(only_finding().at("causes").at(0).at("pass"), "ConvMulFusion");
}

TEST_F(Findings, AKnownFileWithNoMannerOrControlStillAccepts) {
  files_.write("known.json", R"({"format": 1, "issues": [{"id": "a", "backend": "plugin:fault=corrupt",
    "verdict": "wrong", "causes": [{"verdict": "wrong", "ops": ["Neg"], "dtypes": ["float32"], "triggers": [],
    "message": "", "pass": ""}]}]})");
  expect(0, "fuzz neg --shape 3 --dtype float32 --seed 1 --known known.json" + faulty("fault=corrupt"));
  EXPECT_EQ(summary().at("known").size(), 1);
}

TEST_F(Findings, AKnownIssueThatIsMendedIsPointedOut) {
  files_.write_graph("graphs/neg.json", "Neg");
  for (const std::string command : {"run graphs", "fuzz neg --dtype float32 --cases 5 --seed 1"}) {
    const std::string run = command + faulty("when=Neg") + " --out out";
    const std::string broken = "OPSMITH_TEST_FAULT=corrupt " + program() + ' ' + run;
    EXPECT_EQ(shell(broken).status, 1);
    shell("rm -f known.json; " + program() + " accept out --known known.json");
    EXPECT_EQ(shell(broken + " --known known.json").status, 0);
    EXPECT_EQ(summary().at("no_longer_reproduce").size(), 0);
    EXPECT_THAT(opsmith(run + " --known known.json").out, HasSubstr("no longer reproducing"));
    EXPECT_EQ(summary().at("no_longer_reproduce").size(), 1);
  }
}

TEST_F(Findings, AKnownIssueIsForOneBackendAndOneCase) {
  files_.write_graph("graphs/1.json", "Neg");
  expect(1, "run graphs" + faulty("fault=corrupt"));
  opsmith("accept out --known known.json");
  expect(0, "run ./graphs --known known.json" + faulty("fault=corrupt"));
  expect(1, "run graphs --known known.json" + faulty("fault=corrupt,opt=none"));
  files_.write_graph("graphs/2.json", "Neg");
  expect(1, "run graphs --known known.json" + faulty("fault=corrupt"));
}

TEST_F(Findings, ConformWithAKnownFileFailsOnANewGap) {
  const std::string conform = "conform tan --cases 2 --dtype float32 --dtype float64";
  files_.write("known.json", R"({"format": 1, "issues": []})");
  expect(0, conform);
  expect(1, conform + " --known known.json");
  opsmith("accept out --known known.json");
  EXPECT_EQ(document("known.json").at("issues").at(0).at("case"), "Tan:float64");
  expect(0, conform + " --known known.json");
}

TEST_F(Findings, ABrokenKnownFileIsNamedWithThePlace) {
  files_.write(
      "known.json",
      R"({"format": 1, "issues": [{"id": "a", "backend": "onnxruntime", "verdict": "wrung", "case": "c"}]})");
  EXPECT_THAT(expect(2, "fuzz add --known known.json").err,
              HasSubstr("known.json: issue 1: 'wrung' is no verdict"));
  files_.write(
      "known.json",
      R"({"format": 1, "issues": [{"id": "a", "backend": "onnx", "verdict": "wrong", "case": "c"}]})");
  EXPECT_THAT(expect(2, "fuzz add --known known.json").err, HasSubstr("issue 1: unknown backend 'onnx'"));
}

TEST_F(Findings, SupportIsProbedOnceAndKeepsRefusalsRare) {
  const std::string fuzz =
      "XDG_CACHE_HOME=$PWD/cache " + program() + " fuzz --seed 1 --cases 1500 --compile-only --out out";
  shell(fuzz);
  EXPECT_LT(summary().at("verdicts").value("unsupported", 0), 75);
  const auto first = results();
  const std::filesystem::path cached = *std::filesystem::directory_iterator(files_ / "cache/opsmith/support");
  const auto written = std::filesystem::last_write_time(cached);
  shell(fuzz);
  EXPECT_EQ(std::filesystem::last_write_time(cached), written);
  EXPECT_EQ(results().at(first.begin()->first).at("description"), first.begin()->second.at("description"));

  // Or shards on two machines would draw different cases.
  const std::string support = text_of(cached);
  std::filesystem::remove(cached);
  shell("XDG_CACHE_HOME=$PWD/cache " + program() + " fuzz --cases 1 --jobs 3 --compile-only --out out");
  EXPECT_EQ(text_of(cached), support);
}

TEST_F(Findings, LibFuzzerKeepsItsCorpusAndItsFindingsReplay) {
  const std::string fuzz =
      "fuzz neg --dtype int32 --engine libfuzzer --engine-corpus kept --seed 1 --cases 200";
  expect(1, fuzz + faulty("fault=corrupt"));
  EXPECT_EQ(summary().at("cases"), 200);
  EXPECT_FALSE(std::filesystem::is_empty(files_ / "kept"));
  const std::string replay = only_finding().at("replay");
  EXPECT_THAT(replay, HasSubstr("--choices "));
  EXPECT_EQ(shell(replay + " --out again").status, 1);
  expect(0, fuzz);
}

TEST_F(Findings, APackedConvolutionPasses) {
  expect(0,
         "fuzz conv --dtype float32 --cases 20 --seed 1 --layout nhwc8h8w32c --layout input=NHWC --layout "
         "filter=oihw8i32o4i");
  EXPECT_THAT(expect(2, "fuzz conv --layout filter=NHWC").err, HasSubstr("not one of the axes OIHW"));
}

}  // namespace
}  // namespace opsmith
