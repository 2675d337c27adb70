#include <gmock/gmock.h>
#include <sys/wait.h>

#include <boost/algorithm/string/replace.hpp>
#include <csignal>
#include <fstream>
#include <mutex>
#include <thread>

#include "baselines/akg_csv.h"
#include "baselines/file.h"
#include "baselines/gate.h"
#include "baselines/key.h"
#include "graph/errors.h"
#include "ops/builder.h"
#include "worker/machine_kind.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

Measurement of(double seconds) { return {.rounds = 15, .run = {seconds, 0.01}, .compile = {1e-3, 0.1}}; }

struct Recipe {
  std::string op = "Sub";
  std::string name = "x";
  TensorType type{DType::float32, {2, 3}};
  double constant = 2;
  bool swapped = false;
  int64_t axis = 1;

  Graph graph() const {
    GraphBuilder builder(21);
    const ValueId x = builder.input(name, type);
    const ValueId c = builder.constant(Tensor::filled({type.dtype, {}}, constant));
    const ValueId y = builder.apply(op, swapped ? std::vector{c, x} : std::vector{x, c});
    builder.output(builder.apply("Concat", {y, x}, {{"axis", axis}}));
    return std::move(builder).finish(name);
  }
};

TEST(Key, AGraphsDigestSurvivesARenameAndNoEdit) {
  const std::string digest = graph_digest(Recipe{}.graph());
  EXPECT_EQ(digest, "7d9b0b6feb4dce50") << "every stored baseline depends on this";
  EXPECT_EQ(graph_digest(Recipe{.name = "other"}.graph()), digest);
  for (const Recipe& edited : {Recipe{.op = "Add"}, Recipe{.type = {DType::float64, {2, 3}}},
                               Recipe{.type = {DType::float32, {3, 2}}}, Recipe{.constant = 3},
                               Recipe{.swapped = true}, Recipe{.axis = 0}}) {
    EXPECT_NE(graph_digest(edited.graph()), digest);
  }
}

class Files : public testing::Test {
 protected:
  void SetUp() override { fs::create_directories(folder); }
  void TearDown() override { fs::remove_all(folder); }

  void write(const std::string& text) const { std::ofstream(file) << text; }
  std::string read() const {
    std::ifstream stream(file);
    return {std::istreambuf_iterator<char>(stream), {}};
  }
  void append(const std::string& graph, const std::string& version = "1",
              const std::string& machine = "m") const {
    append_baselines(file, {{{machine, "b", graph}, {"a.json", {{"today", version, of(1.2345678e-6)}}}}});
  }

  const fs::path folder = fs::path(testing::TempDir()) / fmt::format("opsmith-baselines-{}", getpid());
  const fs::path file = folder / "baseline.json";
};

TEST_F(Files, AMachinesKindIgnoresWhatVariesFromBootToBoot) {
  const std::string core =
      "processor\t: 0\ncpu family\t: 25\nmodel\t\t: 1\nmodel name\t: AMD EPYC\ncpu MHz\t\t: "
      "2445.4\nflags\t\t: fpu avx avx2\n\n";
  write(core + core);
  EXPECT_EQ(worker::machine_kind(file), "AMD EPYC (25/1), avx2, 2 cores");
  write(
      "processor\t: 0\nBogoMIPS\t: 2100.00\nFeatures\t: fp asimd sve\nCPU implementer\t: 0x41\nCPU part\t: "
      "0xd40\n");
  EXPECT_EQ(worker::machine_kind(file), "Arm (0x41/0xd40), sve, 1 core");
}

TEST_F(Files, AreSortedWithALineForEachEntry) {
  append("2");
  append("1", "1", "n");
  append("1");
  append("1", "2");
  EXPECT_EQ(read(), R"({"format":2,"series":[
  {"case":"a.json","graph":"1","backend":"b","machine":"m","history":[
    {"date":"today","version":"1","run_us":1.23457,"run_noise":0.01,"compile_us":1000,"compile_noise":0.1,"rounds":15},
    {"date":"today","version":"2","run_us":1.23457,"run_noise":0.01,"compile_us":1000,"compile_noise":0.1,"rounds":15}
  ]},
  {"case":"a.json","graph":"2","backend":"b","machine":"m","history":[
    {"date":"today","version":"1","run_us":1.23457,"run_noise":0.01,"compile_us":1000,"compile_noise":0.1,"rounds":15}
  ]},
  {"case":"a.json","graph":"1","backend":"b","machine":"n","history":[
    {"date":"today","version":"1","run_us":1.23457,"run_noise":0.01,"compile_us":1000,"compile_noise":0.1,"rounds":15}
  ]}
]}
)");
  EXPECT_DOUBLE_EQ(read_baselines(file).at({"n", "b", "1"}).history[0].measurement.run.seconds, 1.23457e-6);
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

TEST_F(Files, OfTheFirstFormatAreReadAndKeepTheirEntries) {
  const std::string entry =
      R"({"date":"then","version":"0","run_us":[41,41,90,41,41],"compile_us":[6,6,6,6,6]})";
  write(R"({"format":1,"series":[{"case":"a.json","graph":"g","backend":"b","machine":"m","history":[)" +
        entry + "]}]}");
  const Measurement old = read_baselines(file).at({"m", "b", "g"}).history.at(0).measurement;
  EXPECT_NEAR(old.run.seconds, 41e-6, 1e-12);
  EXPECT_FALSE(old.calibration);
  append("g");
  append("g");
  EXPECT_THAT(read(), testing::AllOf(HasSubstr(entry), HasSubstr(R"("format":2)")));
  EXPECT_EQ(read_baselines(file).at({"m", "b", "g"}).history.size(), 2) << "the same entry is added once";
}

TEST_F(Files, WithRoundsThatNoIntegerHoldsAreRefused) {
  write(R"({"format":2,"series":[{"case":"a.json","graph":"g","backend":"b","machine":"m","history":[
    {"date":"then","version":"0","run_us":41,"run_noise":0.01,"rounds":1e72}]}]})");
  EXPECT_THAT([&] { read_baselines(file); },
              testing::ThrowsMessage<InvalidInput>(HasSubstr("rounds must be an integer")));
}

TEST_F(Files, FromAkgAreReadAsSpreadsheetsSaveThem) {
  const fs::path graph = folder / "net/gelu.json";
  fs::create_directory(graph.parent_path());
  std::ofstream(graph) << to_composite_json(Recipe{.name = "Fused_1"}.graph());
  const std::string clean =
      "Network,Level,Name,Calls_20210711,Avg(us)_20210711,Min(us)_20210711,Min(us)_20210705\n"
      "net,level0,Fused_1_kernel0,402,2.5,1.5,7\nnet,level0,Gone,Failed,,,3\nnet,level0,Untimed,,,,\n";
  std::string saved = "\xEF\xBB\xBFTimes;;\r\n";
  for (const char letter : clean)
    saved += letter == ','    ? "\";\""
             : letter == '.'  ? ","
             : letter == '\n' ? "\"\r\n;;\r\n"
                              : std::string(1, letter);
  for (const char* start : {"Network", "net\";"}) boost::replace_all(saved, start, std::string("\"") + start);
  for (const std::string& text : {clean, saved}) {
    write(text);
    const Imported imported = read_akg_csv(file, {graph}, "gpu", "akg");
    const auto& history =
        imported.baselines.at({"gpu", "akg", graph_digest(read_model(graph).graph)}).history;
    ASSERT_EQ(history.size(), 2);
    EXPECT_EQ(history[1].date, "2021-07-11");
    EXPECT_DOUBLE_EQ(history[1].measurement.run.seconds, 1.5e-6);
    EXPECT_EQ(history[1].note, "mean 2.5 us");
    EXPECT_TRUE(imported.baselines.contains({"gpu", "akg", "name:net/level0/Gone"}));
    EXPECT_EQ(std::pair(imported.by_name, imported.untimed), std::pair(int64_t{1}, int64_t{1}));
  }
  for (const auto& [text, words] : std::map<std::string, std::string>{
           {clean + "net,level0,Odd,1,\"1,234\"", "line 5: column 5 holds '1,234'"},
           {clean + "net,level0,Odd,1,2,3,4,5", "line 5: it has 8 cells"},
           {clean + "net,level0,\"Two\nlines\",1,2,3,4", "line 5: a quoted cell"},
           {"Name;Min (us) 20210711\nA;1.234\nB;2,5", "line 2: column 2 holds '1.234', but"},
           {"a,b\n1,2\n", "no line is a header"}}) {
    write(text);
    EXPECT_THAT([&] { read_akg_csv(file, {}, "", ""); }, ThrowsMessage<InvalidInput>(HasSubstr(words)));
  }
}

TEST_F(Files, KeepTheLastTenUpdates) {
  for (int version = 1; version <= 12; ++version) append("g", std::to_string(version));
  const std::vector<BaselineEntry> history = read_baselines(file).at({"m", "b", "g"}).history;
  ASSERT_EQ(history.size(), 10U);
  EXPECT_EQ(history.front().version, "3");
  EXPECT_EQ(history.back().version, "12");
}

TEST_F(Files, KeepUnknownFieldsPermissionsAndLinks) {
  write(
      "\xEF\xBB\xBF{\"format\": 1, \"owner\": 1,\r\n"
      R"("series": [{"case": "", "graph": "g", "backend": "b", "machine": "m", "note": 2,
        "history": [{"date": "", "version": "", "run_us": [1], "compile_us": [1], "load": 3}]}]})");
  fs::rename(file, folder / "real.json");
  fs::create_symlink("real.json", file);
  fs::permissions(file, fs::perms::owner_read | fs::perms::owner_write);
  append("g");
  EXPECT_THAT(read(), testing::AllOf(HasSubstr(R"("owner":1)"), HasSubstr(R"("note":2)"),
                                     HasSubstr(R"("load":3)"), HasSubstr("today")));
  EXPECT_TRUE(fs::is_symlink(file));
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Files, ThatAreUnusableAreNamedAndLeftAlone) {
  const std::string series =
      R"({"format": 1, "series": [{"case": "", "graph": "", "backend": "", "machine": "", "history": )";
  for (const auto& [text, words] : std::map<std::string, std::string>{
           {"{\n<<<<<<< HEAD\n", "line 2"},
           {"[1]", "no \"format\""},
           {R"({"format": 3, "series": []})", "format 3"},
           {series + "[]}]}", "series 1: it has no history"},
           {series + R"([{"date": "", "version": "", "run_us": [0], "compile_us": [1]}]}]})",
            "positive times"}}) {
    write(text);
    EXPECT_THAT([&] { append("g"); },
                ThrowsMessage<InvalidInput>(testing::AllOf(HasSubstr(file.string()), HasSubstr(words))));
    EXPECT_EQ(read(), text);
  }
  EXPECT_THAT([&] { require_updatable(folder); }, ThrowsMessage<InvalidInput>(HasSubstr("not a file")));
  EXPECT_THAT([&] { require_updatable(file / "below.json"); },
              ThrowsMessage<std::system_error>(HasSubstr("cannot write")));
  write(" \n");
  EXPECT_TRUE(read_baselines(file).empty());
}

TEST_F(Files, LoseNothingToWritersAtTheSameTime) {
  std::vector<std::jthread> writers;
  for (int writer = 0; writer < 4; ++writer) {
    writers.emplace_back([=, this] {
      for (int i = 0; i < 10; ++i) append(fmt::format("{}-{}", writer, i));
    });
  }
  writers.clear();
  EXPECT_EQ(read_baselines(file).size(), 40U);
}

TEST_F(Files, StayWholeWhenAWriterIsKilled) {
  append("first");
  for (int attempt = 0; attempt < 20; ++attempt) {
    const pid_t writer = fork();
    if (writer == 0) {
      for (int i = 0;; ++i) append(std::to_string(i));
    }
    usleep(500 * attempt);
    kill(writer, SIGKILL);
    waitpid(writer, nullptr, 0);
    ASSERT_TRUE(read_baselines(file).contains({"m", "b", "first"}));
  }
  append("last");
  EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
}

/// Real timings against baselines so far off, either way, that no clock can change a verdict.
class Gate : public Files, public Sink {
 protected:
  void add(Result result) override {
    const std::scoped_lock lock(mutex);
    results[result.name] = result;
  }

  static CaseSource source(const std::map<std::string, Recipe>& recipes) {
    return {.count = recipes.size(), .make = [=](uint64_t index, Case& subject) {
              const auto& [name, recipe] = *std::next(recipes.begin(), index);
              subject = {.name = name, .model = {recipe.graph()}};
            }};
  }

  void store(const std::string& name, const Recipe& recipe, double seconds,
             const std::string& machine = worker::machine_kind(),
             const std::string& backend = "onnxruntime") {
    append_baselines(
        file, {{{machine, backend, graph_digest(recipe.graph())}, {name, {{"today", "0.1", of(seconds)}}}}});
  }

  BaselineOptions options{.file = file, .criteria = {.rounds = 3}};
  std::mutex mutex;
  std::map<std::string, Result> results;
};

TEST_F(Gate, UpdateRecordsEachCorrectGraphOnce) {
  const RunOptions run{.backend = BackendSpec::parse("plugin:fault=corrupt,when=Mul,lib=" OPSMITH_BINARY_DIR
                                                     "/lib/libopsmith_faulty.so")};
  EXPECT_EQ(update_baseline(source({{"a", {}}, {"copy", {.name = "y"}}, {"wrong", {.op = "Mul"}}}), run,
                            options, *this),
            1U);
  EXPECT_EQ(results["wrong"].verdict, Verdict::wrong);
  EXPECT_FALSE(results["wrong"].speed);
  EXPECT_GT(results["copy"].speed->now.measurement.run.seconds, 0);

  const Baselines stored = read_baselines(file);
  ASSERT_EQ(stored.size(), 1U);
  const BaselineSeries& series =
      stored.at({worker::machine_kind(), "plugin:fault=corrupt,when=Mul", graph_digest(Recipe{}.graph())});
  EXPECT_EQ(series.name, "a");
  EXPECT_THAT(series.history[0].date, testing::MatchesRegex("....-..-..T..:..:..Z"));
}

TEST_F(Gate, AStoppedUpdateRecordsNothing) {
  std::atomic<bool> stop = false;
  options.on_round = [&](int round, size_t) { stop = round == 2; };
  EXPECT_EQ(update_baseline(source({{"a", {}}}), {.stop = &stop}, options, *this), 0U);
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_F(Gate, CheckComparesOnlyLikeWithLike) {
  const std::map<std::string, Recipe> recipes = {{"renamed", {}},
                                                 {"slow", {.constant = 3}},
                                                 {"elsewhere", {.constant = 4}},
                                                 {"options", {.constant = 5}},
                                                 {"edited", {.constant = 6}},
                                                 {"new", {.constant = 7}}};
  store("old name", recipes.at("renamed"), 1e-15);
  store("old name", recipes.at("renamed"), 1e3);
  store("slow", recipes.at("slow"), 1e-15);
  store("elsewhere", recipes.at("elsewhere"), 1e3, "there");
  store("options", recipes.at("options"), 1e3, worker::machine_kind(), "onnxruntime:opt=none");
  store("edited", {.constant = 8}, 1e3);
  const std::string before = read();
  check_baseline(source(recipes), {.backend = BackendSpec::parse("onnxruntime:opt=all")}, options, *this);

  EXPECT_FALSE(results["renamed"].fails());
  EXPECT_TRUE(results["renamed"].speed->change->is_faster);
  EXPECT_EQ(results["renamed"].speed->history.size(), 2);
  EXPECT_EQ(results["slow"].verdict, Verdict::slow);
  for (const auto& [name, words] :
       std::map<std::string, std::string>{{"elsewhere", "another kind of machine, there"},
                                          {"options", "for onnxruntime:opt=none"},
                                          {"edited", "has changed"},
                                          {"new", "is new"}}) {
    EXPECT_EQ(results[name].verdict, Verdict::unbaselined);
    EXPECT_THAT(results[name].reason, HasSubstr(words));
  }
  EXPECT_EQ(read(), before);
}

TEST_F(Gate, CheckWithoutAFileFails) {
  check_baseline(source({{"a", {}}}), {}, options, *this);
  EXPECT_TRUE(results["a"].fails());
  EXPECT_THAT(results["a"].reason, HasSubstr("baseline.json does not exist"));
}

TEST_F(Gate, CompareNeedsBothBackendsToBeRight) {
  const BackendSpec against =
      BackendSpec::parse("plugin:fault=corrupt,when=Mul,lib=" OPSMITH_BINARY_DIR "/lib/libopsmith_faulty.so");
  compare_backends(source({{"a", {}}, {"wrong there", {.op = "Mul"}}}), {}, against, options, *this);
  EXPECT_EQ(results["wrong there"].verdict, Verdict::unbaselined);
  EXPECT_THAT(results["wrong there"].reason, HasSubstr("it is wrong"));
  EXPECT_EQ(results["a"].speed->history.at(0).note, against.text());
  EXPECT_TRUE(results["a"].speed->change);
}

TEST_F(Gate, OnlyALargeCaseIsCalibratedByTheMemory) {
  measure_cases(source({{"small", {}}, {"large", {.type = {DType::float32, {1024, 1024}}}}}), {}, options,
                *this);
  EXPECT_EQ(results["small"].speed->now.measurement.calibration->memory, 0);
  EXPECT_GT(results["large"].speed->now.measurement.calibration->memory_share, 0);
}

}  // namespace
}  // namespace opsmith
