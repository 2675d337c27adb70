#include "cli/values.h"
#include "graph/errors.h"
#include "tests/cli/program.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

TEST(Values, AreReadAsPeopleWriteThem) {
  EXPECT_EQ(parse_duration("10m"), Seconds(600));
  EXPECT_EQ(parse_duration("500ms"), Seconds(0.5));
  EXPECT_EQ(parse_duration("1.5 H"), Seconds(5400));
  EXPECT_EQ(parse_duration("30"), Seconds(30));
  for (const char* text : {"", "0", "-1s", "m", "nan", "10 parsecs"})
    EXPECT_THROW(parse_duration(text), InvalidInput) << text;
  EXPECT_EQ(parse_bytes("1.5GiB"), int64_t{3} << 29);
  EXPECT_THROW(parse_bytes("8"), InvalidInput);
  for (const char* text : {"", "-1", "1.5", "1x", "18446744073709551616"})
    EXPECT_THROW(parse_count(text), InvalidInput) << text;
}

TEST_F(Program, FuzzesAnOperatorWithTheShapesGiven) {
  const Ran ran = expect(0, "fuzz add --shape '(67, 14)' --shape '[67,14]' --dtype float32");
  const Json run = summary();
  EXPECT_EQ(run.at("verdicts"), Json({{"pass", 10}}));
  EXPECT_EQ(run.at("mean_elements"), 3 * 67 * 14);
  for (const char* key :
       {"backend_seconds", "backend_cpu_seconds", "harness_cpu_seconds", "peak_memory_bytes"})
    EXPECT_GT(run.at(key), 0) << key;
  EXPECT_THAT(ran.out, HasSubstr("seed " + run.at("seed").dump() + ": 10 pass"));
  EXPECT_THAT(ran.out + ran.err, Not(HasSubstr("\033")));
  EXPECT_EQ(results().at("Add#9").at("description"), "Add(float32[67, 14], float32[67, 14])");
}

TEST_F(Program, FuzzHasItsDefaults) {
  expect(0, "fuzz neg --dtype float32 --mean-elements 30");
  EXPECT_EQ(summary().at("cases"), 200);
  expect(0, "fuzz add --shape [] --shape 3 --dtype int32 --compile-only");
  EXPECT_THAT(results().at("Add#0").dump(), AllOf(HasSubstr("int32[], int32[3]"), HasSubstr("not run")));
  expect(0, "fuzz add --dtype float32 --time 100ms");
  EXPECT_GT(summary().at("cases"), 0);

  for (int run = 0; run < 2; ++run) EXPECT_EQ(opsmith("fuzz add --dtype float32 --cases 1").status, 0);
  EXPECT_EQ(std::distance(fs::directory_iterator(files_ / "opsmith-out"), {}), 2);
}

TEST_F(Program, FuzzWithNoOperatorTakesThoseThatCanMeetTheRequest) {
  opsmith("fuzz --dtype bool --cases 12 --seed 1 --out out");
  const std::map<std::string, Json> all = results();
  EXPECT_EQ(all.size(), 12);
  EXPECT_FALSE(summary().at("verdicts").contains("invalid"));
  shell(all.rbegin()->second.at("replay").get<std::string>() + " --out out");
  EXPECT_THAT(results(), testing::ElementsAre(*all.rbegin()));
}

TEST_F(Program, BadUsageIsStatus2AndSaysWhy) {
  files_.write("empty/notes.txt", "");
  for (const auto& [arguments, why] : std::map<std::string, std::string>{
           {"", "give a command"},
           {"fuz add", "did you mean fuzz"},
           {"fuzz reduce_summ", "did you mean ReduceSum"},
           {"fuzz add --shape 2x3 --shape 4", "do not broadcast"},
           {"fuzz add --shape 2y3", "--shape: '2y3' is not a shape"},
           {"fuzz add sqrt --dtype int32", "Sqrt"},
           {"fuzz --attr nonsense=1", "no operator can meet"},
           {"fuzz add --attr axis", "name=value"},
           {"fuzz add --cases 0", "--cases"},
           {"fuzz add --cases 5 --time 1s", "not both"},
           {"fuzz add --case 3", "--seed"},
           {"fuzz add --shard 4/4", "count from 0"},
           {"fuzz add --backend nope", "unknown backend"},
           {"fuzz add --colour", "--colour"},
           {"run", "paths"},
           {"run missing.json", "missing.json"},
           {"run empty", "found no composite"},
           {"split empty", "--shard"},
       }) {
    const Ran ran = opsmith(arguments);
    EXPECT_EQ(ran.status, 2) << arguments;
    EXPECT_THAT(ran.err, HasSubstr(why)) << arguments;
  }
  EXPECT_FALSE(fs::exists(files_ / "opsmith-out"));
}

TEST_F(Program, EachExitStatusHasItsCause) {
  files_.write_graph("fine.json", "Neg");
  files_.write_graph("lacking.json", "Neg", 4, "bfloat16");
  files_.write("broken.json", R"({"op_desc": [)");
  expect(0, "run fine.json");
  expect(0, "run fine.json --shard 1/2");
  EXPECT_EQ(summary().at("cases"), 0);
  EXPECT_THAT(expect(1, "run fine.json lacking.json").out, HasSubstr("1 unsupported:\n  lacking.json"));
  EXPECT_THAT(expect(2, "run fine.json lacking.json broken.json").out,
              HasSubstr("1 invalid:\n  broken.json"));
  EXPECT_EQ(results().at("fine.json").at("verdict"), "pass");
  EXPECT_THAT(expect(2, "fuzz neg --dtype bfloat16 --shape 4").out, HasSubstr("nothing was checked"));
  EXPECT_THAT(expect(2, "run fine.json --backend onnxruntime:lib=/no/such.so").err, HasSubstr("such.so"));
  EXPECT_EQ(summary().at("complete"), false);
}

TEST_F(Program, FourShardsOfFilesRunEachCaseOnce) {
  for (int i = 1; i <= 10; ++i)
    files_.write_graph(fmt::format("graphs/{}/g {}.json", i % 2, i), "Abs", i * i * 100);
  const std::string backend = faulty("fault=corrupt");  // Its reasons show the values of the inputs.
  expect(1, "run graphs" + backend);
  const std::map<std::string, Json> whole = results();
  ASSERT_EQ(whole.size(), 10);

  std::map<std::string, Json> together;
  for (int shard = 0; shard < 4; ++shard) {
    expect(1, fmt::format("run {} --shard {}/4{}", shard % 2 == 0 ? "graphs/" : "graphs/1 graphs/0", shard,
                          backend));
    std::string names;
    for (const auto& [name, result] : results()) {
      EXPECT_TRUE(together.emplace(name, result).second) << name;
      names += name + '\n';
    }
    EXPECT_EQ(opsmith(fmt::format("split graphs --shard {}/4", shard)).out, names);
  }
  EXPECT_EQ(together, whole);
}

TEST_F(Program, FuzzShardsAddUpEvenWithoutASeed) {
  const std::string request = "fuzz add mul --dtype int32 --cases 14 --mean-elements 99";
  expect(0, request + " --seed 0");
  const std::map<std::string, Json> whole = results();
  std::map<std::string, Json> together;
  for (int shard = 0; shard < 4; ++shard) {
    expect(0, fmt::format("{} --shard {}/4", request, shard));
    for (const auto& [name, result] : results()) EXPECT_TRUE(together.emplace(name, result).second) << name;
  }
  EXPECT_EQ(together, whole);
}

TEST_F(Program, ResultsDoNotDependOnJobs) {
  const auto run = [&](int jobs) {
    expect(1, fmt::format("fuzz add sub --cases 40 --mean-elements 300 --seed 3 --jobs {}{}", jobs,
                          faulty("fault=corrupt,when=Sub")));
    std::map<fs::path, std::string> reports;
    for (const fs::path& finding : findings()) reports[finding] = text_of(finding / "report.md");
    return std::pair(results(), reports);
  };
  EXPECT_EQ(run(1), run(5));
}

TEST_F(Program, ReplayLinesReproduceBitForBit) {
  const fs::path graph = files_.write_graph("it's $(odd) é.json", "Exp");
  files_.write("my profile.json", R"({"format": 1, "name": "mine"})");
  for (const std::string& request :
       {std::string(
            "fuzz transpose --attr perm=1,0 --dtype f16 --opset 19 --mean-elements 50 --cases 6 --seed 1"),
        std::string("fuzz add neg --shape [] --cases 6 --seed 2 --input-sets 1 --timeout 30s --memory 1G"),
        "run --seed 9 --profile 'my profile.json' " + shell_line({graph})}) {
    opsmith(request + faulty("fault=corrupt") + " --out out");
    ASSERT_FALSE(findings().empty()) << request;
    const fs::path finding = findings().front();
    const auto evidence = [&] {
      return text_of(finding / "model.onnx") + text_of(finding / "test_data_set_0/input_0.pb");
    };
    const Json found = document(finding / "finding.json");
    const Json result = results().at(found.at("case"));
    const std::string before = evidence();

    EXPECT_EQ(shell(found.at("replay").get<std::string>() + " --out out").status, 1) << found;
    EXPECT_THAT(results(), testing::ElementsAre(testing::Pair(found.at("case"), result)));
    EXPECT_EQ(evidence(), before);
  }
}

TEST_F(Program, ReplayLinesNameTheProgramAsTheUserDoes) {
  shell("OPSMITH_COMMAND='my scripts/opsmith' " + program() + " fuzz neg --cases 1 --seed 4 --out out");
  EXPECT_EQ(results().at("Neg#0").at("replay"), "'my scripts/opsmith' fuzz neg --seed 4 --case 0");
}

TEST_F(Program, VerifiesArraysFromElsewhere) {
  const auto write_array = [&](const char* name, const std::vector<float>& values) {
    const std::string header =
        fmt::format("{:<117}\n", "{'descr': '<f4', 'fortran_order': False, 'shape': (3,), }");
    files_.write(name, std::string("\x93NUMPY\x01\x00\x76\x00", 10) + header +
                           std::string(reinterpret_cast<const char*>(values.data()), 4 * values.size()));
  };
  files_.write_graph("neg.json", "Neg", 3);
  expect(2, "verify neg.json");
  write_array("dump/inputs/x.npy", {1, 2, 3});
  EXPECT_THAT(expect(2, "verify neg.json --data dump").out, HasSubstr("y.npy"));
  write_array("dump/outputs/y.npy", {-1, -2, -3});
  expect(0, "verify neg.json --data dump");
  write_array("dump/outputs/y.npy", {-1, 2.5, -3});
  EXPECT_THAT(expect(1, "verify neg.json --data dump").out,
              AllOf(HasSubstr("y[1] is 2.5, allowed -2"), HasSubstr("verify neg.json --data dump\n")));
}

TEST_F(Program, ConformMakesTheMatrix) {
  const Ran ran = expect(1, "conform exp neg --cases 4" + faulty("fault=crash,when=Neg"));
  std::map<std::string, Json> cells;
  const Json matrix = document("out/conformance.json");
  for (const Json& cell : matrix.at("cells"))
    cells[cell.at("op").get<std::string>() + ' ' + cell.at("dtype").get<std::string>()] = cell;
  EXPECT_EQ(cells.size(), 4 + 8);
  EXPECT_EQ(cells.at("Exp float32").at("verdicts"), Json({{"pass", 4}}));
  EXPECT_THAT(cells.at("Exp float32").at("worst_ulp").get<double>(), AllOf(testing::Gt(0.1), testing::Le(4)));
  EXPECT_EQ(cells.at("Exp bfloat16").at("verdict"), "unsupported");
  EXPECT_EQ(cells.at("Neg int32").at("verdict"), "crash");
  EXPECT_THAT(ran.out, testing::ContainsRegex("\nNeg .*CRASH"));
  EXPECT_THAT(text_of(files_ / "out/conformance.csv"), HasSubstr("\r\nNeg,int32,21,crash,"));

  const Json first = results().at("Neg:int32#0");
  shell(first.at("replay").get<std::string>() + " --out out");
  EXPECT_EQ(results().at("Neg#0").at("description"), first.at("description"));
  EXPECT_FALSE(fs::exists(files_ / "out/conformance.csv"));
}

TEST_F(Program, DescribesItself) {
  EXPECT_THAT(opsmith("--version").out, testing::MatchesRegex("opsmith [0-9.]+\n"));
  for (const std::string command : {"fuzz", "run", "verify", "conform", "split", "ops", "backends"}) {
    const Ran ran = opsmith(command + " --help");
    EXPECT_EQ(ran.status, 0);
    EXPECT_THAT(ran.out, HasSubstr("EXAMPLES:\n  opsmith " + command));
  }
  EXPECT_THAT(opsmith("backends").out, HasSubstr("usable, version 1."));
  EXPECT_THAT(opsmith("ops").out, HasSubstr(" ReduceSum"));
  EXPECT_THAT(opsmith("ops reduce_sum").out, testing::ContainsRegex("keepdims +integer, default 1"));
  const Json div = Json::parse(opsmith("ops RealDiv --json").out).at("operators").at(0);
  EXPECT_EQ(div.at("name"), "Div");
  EXPECT_EQ(div.at("operands").size(), 2);
  EXPECT_GT(Json::parse(opsmith("ops --json").out).at("operators").size(), 50);
}

}  // namespace
}  // namespace opsmith
