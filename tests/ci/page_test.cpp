#include <regex>

#include "tests/cli/program.h"

namespace opsmith {
namespace {

using testing::Contains;
using testing::ElementsAre;

/// Looks at `out/report.html` in Chromium.
class Page : public Program {
 protected:
  void SetUp() override {
    if (shell("command -v chromium").status != 0) GTEST_SKIP() << "chromium is not installed";
  }

  Json look() const {
    std::filesystem::copy(OPSMITH_SOURCE_DIR "/tests/ci/inspect.html", files_.root());
    const Ran ran = shell(
        "HOME=$PWD chromium --headless --no-sandbox --disable-gpu --disable-background-networking "
        "--host-resolver-rules='MAP * ~NOTFOUND' --allow-file-access-from-files --user-data-dir=browser "
        "--dump-dom inspect.html");
    std::smatch encoded;
    if (!std::regex_search(ran.out, encoded, std::regex("id=\"seen\">"))) throw std::runtime_error(ran.err);
    std::string text;
    for (auto letter = encoded[0].second; *letter != '<'; letter += *letter == '%' ? 3 : 1)
      text += *letter == '%' ? static_cast<char>(std::stoi(std::string(letter + 1, letter + 3), nullptr, 16))
                             : *letter;
    const Json seen = Json::parse(text);
    EXPECT_EQ(seen.at("misplaced"), 0);
    EXPECT_EQ(seen.at("scrolls_sideways"), false);
    EXPECT_EQ(seen.at("foreign"), 0);
    return seen;
  }
};

TEST_F(Page, DrawsAFindingWithItsWrongNodeMarked) {
  expect(1, "run " OPSMITH_SOURCE_DIR "/corpus/transformer/level0/swiglu.json" +
                faulty("fault=corrupt,when=Mul"));
  const Json finding = document(findings().at(0) / "finding.json");
  const Json seen = look();
  EXPECT_EQ(seen["nodes"].size(), finding["nodes"]);
  EXPECT_THAT(seen["marked"].get<Strings>(), ElementsAre(testing::EndsWith("= Mul")));
  EXPECT_EQ(seen["mark_stands_out"], true);
  EXPECT_EQ(seen["mismatch"][1], finding["mismatch"]["got"]);
  EXPECT_EQ(seen["mismatch"][2], finding["mismatch"]["allowed"]);
}

TEST_F(Page, ShowsTheConformanceMatrix) {
  expect(1, "conform neg abs --dtype int32 --dtype bfloat16 --cases 1" + faulty("fault=crash,when=Neg"));
  EXPECT_THAT(look()["matrix"].get<Strings>(), testing::UnorderedElementsAre("ok", "-", "CRASH", "-"));
}

TEST_F(Page, PlotsHistoryUnderANameThatStaysText) {
  const std::string name = "<img src=x>&amp;.json";
  files_.write_graph(name, "Neg");
  expect(0, "baseline update . --rounds 3 --baseline b.txt");
  Json baseline = document("b.txt");
  Json& history = baseline["series"][0]["history"];
  history.push_back(history[0]);
  history[0]["run_us"] = 1e8;
  history[1]["run_us"] = 1e9;
  files_.write("b.txt", baseline.dump());
  opsmith("baseline check . --rounds 3 --baseline b.txt --out out");
  const Json seen = look();
  EXPECT_THAT(seen["names"].get<Strings>(), ElementsAre(name));
  const auto heights = seen["plot_heights"].at(0).get<std::vector<double>>();
  ASSERT_EQ(heights.size(), 3);
  EXPECT_GT(heights[1], heights[0]);
  EXPECT_GT(heights[0], heights[2]);
}

TEST_F(Page, ListsASweep) {
  expect(0, "sweep neg --shapes 8 --dtypes float32,bfloat16 --rounds 3");
  EXPECT_THAT(look()["sweep"].get<Strings>(),
              testing::AllOf(Contains("bfloat16"), Contains("skip"), Contains("log")));
}

}  // namespace
}  // namespace opsmith
