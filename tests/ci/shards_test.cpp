#include "tests/cli/program.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Shards : public Program {
 protected:
  Shards() {
    for (int i = 1; i <= 6; ++i)
      files_.write_graph(fmt::format("graphs/{}.json", i), i % 3 == 0 ? "Neg" : "Abs", i * 10);
  }

  void run_shards(const std::string& arguments, int count = 3) const {
    for (int index = 0; index < count; ++index)
      opsmith(fmt::format("{} --shard {}/{} --out shards/{}", arguments, index, count, index));
  }

  /// All that does not depend on the clock.
  Json outcome() const {
    Json kept = {{"results", results()}};
    for (const char* key :
         {"cases", "verdicts", "findings", "failures", "outcome", "shard", "backend_version"})
      kept[key] = summary().at(key);
    for (const fs::path& folder : findings()) {
      kept["counts"][folder.filename().string()] = document(folder / "finding.json").at("count");
      EXPECT_TRUE(fs::exists(folder / "model.onnx"));
    }
    for (const Json& remark : summary().at("remarks")) kept["remarks"][remark.at("id")] = remark.at("count");
    return kept;
  }

  void expect_refusal(const std::string& folders, const std::string& why) const {
    EXPECT_THAT(expect(2, "merge " + folders).err, HasSubstr(why));
    EXPECT_FALSE(fs::exists(files_ / "out"));
  }
};

TEST_F(Shards, MergeIntoTheUnshardedRun) {
  files_.write_graph("graphs/lacking.json", "Neg", 4, "bfloat16");
  for (const std::string command : {"run graphs", "fuzz neg --dtype int32 --shape 9 --cases 7 --seed 3"}) {
    const std::string arguments = command + faulty("fault=corrupt,when=Neg");
    expect(1, arguments);
    const Json whole = outcome();
    ASSERT_EQ(whole.at("findings"), 1);
    run_shards(arguments);
    EXPECT_THAT(expect(1, "merge shards/*").out, HasSubstr("3 shards merged"));
    EXPECT_EQ(outcome(), whole);
  }
  EXPECT_EQ(opsmith("accept out --known known.json").status, 0);
}

TEST_F(Shards, OfAMatrixMergeEvenIfOneIsEmpty) {
  const std::string arguments = "conform neg --dtype int32 --dtype bfloat16 --cases 2";
  expect(0, arguments);
  const std::string whole = text_of(files_ / "out/conformance.csv");
  run_shards(arguments);
  expect(0, "merge shards/*");
  EXPECT_EQ(text_of(files_ / "out/conformance.csv"), whole);
}

TEST_F(Shards, ThatAreNotOneWholeRunAreRefused) {
  run_shards("run graphs");
  expect_refusal("shards/0 shards/2", "1 of 3 shards is missing: 1/3");
  expect_refusal("shards/* shards/1", "shard 1/3 is there twice");
  expect_refusal("shards/* graphs", "graphs has no summary.json");
  EXPECT_THAT(opsmith("merge shards/* --out shards/0").err, HasSubstr("among the folders to merge"));
  for (const auto& [other, why] : std::map<std::string, std::string>{
           {"run graphs --shard 2/4", "number of shards"},
           {"run graphs --shard 2/3 --seed 1", "seed"},
           {"run graphs --shard 2/3 --backend onnxruntime:opt=none", "backend"},
           {"run graphs --shard 2/3 --input-sets 1", "--input-sets"},
           {"run graphs --shard 2/3 --split contiguous", "cases or options"},
           {"run graphs/[1-5].json --shard 2/3", "cases or options"},
           {"run graphs --shard 2/3 --backend onnxruntime:lib=/no/such.so", "stopped early"}}) {
    opsmith(other + " --out other");
    expect_refusal("shards/0 shards/1 other", why);
  }
  files_.write("shards/2/results.jsonl", "");
  expect_refusal("shards/*", "is not whole");
}

TEST_F(Shards, WrittenByTheFirstReleaseStillMerge) {
  run_shards("run graphs" + faulty("fault=corrupt,when=Neg"));
  for (const char* file : {"shards/0/summary.json", "shards/1/summary.json", "shards/2/summary.json"}) {
    Json older = document(file);
    for (const char* key : {"input_sets", "plan", "graphs", "failures", "remarks"})
      ASSERT_EQ(older.erase(key), 1);
    files_.write(file, older.dump());
  }
  EXPECT_THAT(expect(1, "merge shards/*").out, HasSubstr("failed: 2 of 6 cases"));
}

TEST_F(Shards, UpdateABaselineThroughTheirMergedResults) {
  run_shards("baseline check graphs --rounds 3 --baseline b.json", 2);
  expect(1, "merge shards/*");
  EXPECT_EQ(summary().at("verdicts"), Json({{"unbaselined", 6}}));
  EXPECT_THAT(opsmith("baseline update --from out --baseline b.json").out, HasSubstr("Recorded 6 graphs"));
  const Json speed = results().at("graphs/1.json").at("speed");
  EXPECT_THAT(text_of(files_ / "b.json"), HasSubstr(speed.at("now").at("run_us").dump()));
  EXPECT_THAT(opsmith("baseline show 1.json --baseline b.json").out,
              testing::StartsWith("graphs/1.json\n  onnxruntime on"));
  EXPECT_EQ(std::ranges::count(opsmith("baseline export --baseline b.json").out, '\n'), 7);
  opsmith("run graphs --out untimed");
  EXPECT_THAT(opsmith("baseline update --from untimed --baseline b.json").err, HasSubstr("holds no timings"));
}

TEST_F(Shards, OfASweepGiveARowEachAndCanBeBaselined) {
  const std::string sweep =
      "sweep sqrt --shapes 1x8x2x2,5 --dtypes float32,int32 --layouts plain,NHWC --option opt=none,all "
      "--rounds 3 --baseline b.json";
  run_shards(sweep + " --update", 2);
  expect(0, "merge shards/*");
  EXPECT_EQ(summary().at("cases"), 16);
  EXPECT_EQ(summary().at("verdicts").at("unsupported"), 10);
  EXPECT_EQ(document("b.json").at("series").size(), 6);
  EXPECT_THAT(text_of(files_ / "out/sweep.csv"),
              HasSubstr(R"("Sqrt","5","int32","plain","onnxruntime:opt=none",skip,,,,)"));
  EXPECT_THAT(text_of(files_ / "out/sweep-logs/1.txt"), HasSubstr("replay:"));

  const std::string row = "Sqrt 1x8x2x2 float32 NHWC onnxruntime:opt=none";
  shell(results().at(row).at("replay").get<std::string>() + " --baseline b.json --out out");
  EXPECT_TRUE(results().at(row).contains("baseline_seconds"));
  EXPECT_FALSE(fs::exists(files_ / "out/sweep-logs/2.txt"));
  EXPECT_THAT(opsmith("sweep add --shapes 2+3").err, HasSubstr("do not broadcast"));
}

TEST_F(Shards, OfARealSlurmArrayGiveTheVerdictsOfTheUnshardedRun) {
  const Ran ran = shell(OPSMITH_SOURCE_DIR "/tests/ci/slurm_array.sh " + program() + " run graphs" +
                        faulty("fault=corrupt,when=Neg"));
  if (ran.status == 77) GTEST_SKIP() << ran.out;
  EXPECT_THAT(ran.out, HasSubstr("agree on 6 cases")) << ran;
}

TEST_F(Shards, TheExampleForGitHubPassesActionlint) {
  const Ran ran = shell("actionlint " OPSMITH_SOURCE_DIR "/examples/ci/github-actions.yml");
  EXPECT_EQ(ran.status, 0) << ran;
}

}  // namespace
}  // namespace opsmith
