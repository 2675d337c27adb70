#include "report/report.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "graph/errors.h"
#include "ops/builder.h"
#include "report/drawing.h"
#include "report/log.h"
#include "report/terminal.h"
#include "report/text.h"
#include "tests/workspace.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;
using testing::Not;
using testing::ThrowsMessage;
using enum Verdict;

int status_of(const std::vector<Verdict>& verdicts, bool generated = true) {
  Tally tally;
  for (const Verdict verdict : verdicts) tally.add({.verdict = verdict, .generated = generated});
  return tally.exit_status();
}

TEST(ExitStatus, FollowsTheTableOfVerdicts) {
  EXPECT_EQ(status_of({}), 0);
  EXPECT_EQ(status_of({pass, unsupported, inconclusive}), 0);
  for (const Verdict verdict : {wrong, error, crash, timeout, slow, unbaselined})
    EXPECT_EQ(status_of({pass, verdict}), 1) << to_string(verdict);
  EXPECT_EQ(status_of({unsupported}, false), 1);
  EXPECT_EQ(status_of({unsupported, inconclusive}), 2);
  EXPECT_EQ(status_of({pass, wrong, invalid}), 2);
}

class Reporting : public testing::Test {
 protected:
  Reporting() { start_log(Verbosity::quiet); }

  Summary report(const std::vector<Result>& results, const RunInfo& run = {.command = "run"}) {
    Report report(run, out_);
    for (const Result& result : results) report.add(result);
    return report.finish();
  }

  Result finding(const std::string& reason) const {
    const Model model = read_model(files_.write_graph("neg.json", "Neg"));
    return {.name = "neg",
            .verdict = error,
            .reason = reason,
            .ops = {"Neg"},
            .evidence = std::make_shared<Evidence>(model)};
  }

  Workspace files_;
  fs::path out_ = files_ / "out";
};

TEST_F(Reporting, SumsUpTheRun) {
  report({{.name = "a", .nodes = 1, .elements = 10, .compile_seconds = 1, .run_seconds = 2},
          {.name = "b", .verdict = inconclusive, .nodes = 4, .elements = 30, .run_seconds = 0.5},
          {.name = "c", .verdict = invalid}},
         {.command = "run", .seed = 7});
  const json summary = json::parse(text_of(out_ / "summary.json"));
  const json expected = {
      {"format", 1},           {"cases", 3},
      {"findings", 0},         {"seed", 7},
      {"mean_nodes", 2.5},     {"mean_elements", 20},
      {"complete", true},      {"verdicts", {{"pass", 1}, {"inconclusive", 1}, {"invalid", 1}}},
      {"backend_seconds", 3.5}};
  for (const auto& [key, value] : expected.items()) EXPECT_EQ(summary.at(key), value) << key;

  pugi::xml_document junit;
  ASSERT_TRUE(junit.load_file((out_ / "junit.xml").c_str()));
  EXPECT_TRUE(junit.select_node("//testsuite[@tests=3][@failures=0][@errors=1][@skipped=1]"));
}

TEST_F(Reporting, LogsEachCaseAsItComes) {
  Report report({.command = "run"}, out_);
  report.add({.name = "first"});
  EXPECT_EQ(json::parse(text_of(out_ / "results.jsonl")).at("case"), "first");
}

TEST_F(Reporting, ARunCutShortIsNotGreenAnywhere) {
  Report report({.command = "run"}, out_);
  report.add({.name = "fine"});
  EXPECT_EQ(report.finish("interrupted").exit_status(), 2);
  EXPECT_EQ(json::parse(text_of(out_ / "summary.json")).at("complete"), false);
  EXPECT_THAT(text_of(out_ / "junit.xml"), HasSubstr("errors=\"1\""));
}

TEST_F(Reporting, ALongFuzzRunLogsASampleAndItsLateFindings) {
  std::vector<Result> results(5000, {.name = "fine"});
  results.insert(results.end(), 100, finding("late"));
  for (size_t i = 5000; i < results.size(); ++i) results[i].name = std::to_string(i);
  const Summary summary = report(results, {.command = "fuzz", .logs_a_sample = true});
  EXPECT_EQ(summary.tally.cases, 5100);
  EXPECT_EQ(std::ranges::count(text_of(out_ / "results.jsonl"), '\n'), 1001);
  EXPECT_EQ(json::parse(text_of(out_ / "findings" / summary.findings.at(0).id / "finding.json")).at("count"),
            100);
}

TEST_F(Reporting, NamesAndMessagesStayText) {
  const std::string hostile = "=cmd|\"x\",<script>alert(1)</script>{{ 1/0 }}]]>&\x1b[2J\x01\xff\n# next";
  Result result = finding(hostile);
  result.name = result.description = result.replay = hostile;
  const Summary summary = report({result});
  const std::string shown = "=cmd|\"x\",<script>alert(1)</script>{{ 1/0 }}]]>&\\x1b[2J\\x01\uFFFD\n# next";

  EXPECT_THAT(json::parse(text_of(out_ / "results.jsonl")).at("case").get<std::string>(),
              HasSubstr("\x1b[2J"));
  EXPECT_THAT(text_of(out_ / "results.csv"), HasSubstr("\r\n\"'=cmd|\"\"x\"\",<script>"));
  EXPECT_THAT(text_of(out_ / "report.html"), Not(HasSubstr("<script")));
  EXPECT_THAT(text_of(out_ / "report.html"), HasSubstr("&lt;script&gt;alert(1)&lt;/script&gt;{{ 1/0 }}"));
  EXPECT_THAT(text_of(out_ / "findings" / summary.findings.at(0).id / "report.md"),
              Not(HasSubstr("\n# next")));
  EXPECT_THAT(text_of(out_ / "summary.md"), HasSubstr("| error | `=cmd\\|\"x\",<script>"));
  EXPECT_THAT(text_of(out_ / "summary.md"), Not(HasSubstr("\n# next")));
  EXPECT_EQ(markdown_code("`a``"), "``` `a`` ```");
  EXPECT_THAT(closing_text(summary), Not(HasSubstr("\x1b")));
  pugi::xml_document junit;
  ASSERT_TRUE(junit.load_file((out_ / "junit.xml").c_str()));
  EXPECT_EQ(junit.select_node("//testcase/@name").attribute().value(), shown);
}

TEST_F(Reporting, ASecondRunRemovesItsOwnStaleFilesAndNoOthers) {
  const fs::path notes = files_.write("out/notes.txt", "mine");
  const fs::path mine = files_.write("out/findings/mine/model.onnx", "mine");
  const Summary first = report({finding("one"), finding("other")});
  const fs::path annotated = out_ / "findings" / first.findings.at(0).id;
  files_.write(annotated / "thoughts.md", "mine");

  report({{.name = "fine"}});
  for (const fs::path& file : {notes, mine, annotated / "thoughts.md"}) EXPECT_EQ(text_of(file), "mine");
  EXPECT_EQ(std::distance(fs::directory_iterator(annotated), {}), 1);
  EXPECT_FALSE(fs::exists(out_ / "findings" / first.findings.at(1).id));
}

TEST_F(Reporting, RefusesToReplaceAFileThatIsNotOurs) {
  files_.write("out/report.html", "mine");
  EXPECT_THAT([&] { report({}); }, ThrowsMessage<InvalidInput>(HasSubstr("report.html would be replaced")));
  EXPECT_EQ(text_of(out_ / "report.html"), "mine");
}

TEST_F(Reporting, RefusesAFolderThatAnotherRunHolds) {
  const Report first({.command = "run"}, out_);
  EXPECT_THAT([&] { report({}); }, ThrowsMessage<InvalidInput>(HasSubstr("another run")));
}

TEST(Drawing, OfALargeGraphLeadsUpToTheMarkedNode) {
  GraphBuilder builder;
  const ValueId x = builder.input("x", {DType::float32, {2}});
  ValueId last = x;
  for (int i = 0; i < 50; ++i) last = builder.apply(i == 30 ? "Mul" : "Add", {last, x});
  builder.output(last);
  const Json drawing = graph_drawing(std::move(builder).finish(), 30);
  EXPECT_EQ(drawing.at("left_out"), 34);
  EXPECT_EQ(drawing.at("edges").size(), 32);
  EXPECT_EQ(drawing.at("boxes").back().at("kind"), "marked");
  EXPECT_THAT(drawing.at("boxes").back().at("title").get<std::string>(), HasSubstr("Mul"));
}

TEST(OutputFile, AFullDiskThrows) {
  EXPECT_THAT([] { write_file("/dev/full", "x"); }, ThrowsMessage<std::system_error>(HasSubstr("/dev/full")));
}

TEST(Text, SpreadsheetsSeeNoFormula) {
  for (const char* text : {"=1", "+1", "-1", "@a", "\t=1", " =1"})
    EXPECT_THAT(csv_cell(text), testing::StartsWith("\"'")) << text;
  EXPECT_EQ(csv_cell("a=\"b\""), R"("a=""b""")");
}

TEST(Text, ShowsProgress) {
  Progress progress{.findings = 1, .seconds = 75, .planned = 9};
  for (const Verdict verdict : {wrong, pass, pass}) progress.tally.add({.verdict = verdict});
  EXPECT_EQ(progress_text(progress), "1 min 15 s, 3/9 cases (0.0/s): 2 pass, 1 wrong; 1 finding");
}

}  // namespace
}  // namespace opsmith
