#include <span>

#include "tests/cli/program.h"

namespace opsmith {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class Stream : public Program {
 protected:
  Stream() {
    files_.write_graph("abs.json", "Abs", 2);
    files_.write("in.bin", bytes_of({-1, 2, -3, 4}));
  }

  static std::string bytes_of(const std::vector<float>& values) {
    return {reinterpret_cast<const char*>(values.data()), std::span(values).size_bytes()};
  }

  static constexpr const char* command = "stream abs.json --input in.bin --output out.bin";
};

TEST_F(Stream, CompilesOnceAndWrapsRound) {
  const Ran ran = expect(0, std::string(command) + " --frames 3");
  EXPECT_EQ(text_of(files_ / "out.bin"), bytes_of({1, 2, 3, 4, 1, 2}));
  EXPECT_THAT(ran.out, ContainsRegex("frame +device ms +host ms +overhead ms"));
  EXPECT_THAT(ran.out, ContainsRegex(" 2( +[0-9.]+){3}  pass"));
  std::vector<bool> compiled;
  std::ifstream lines(files_ / "out/results.jsonl");
  for (std::string line; std::getline(lines, line);)
    compiled.push_back(Json::parse(line).at("compile_seconds") > 0);
  EXPECT_EQ(compiled, (std::vector{true, false, false}));
}

TEST_F(Stream, JudgesEachFrameAndOutlivesACrash) {
  expect(1, command + faulty("fault=unwritten"));
  EXPECT_EQ(summary().at("verdicts").at("wrong"), 2);
  expect(1, command + faulty("fault=crash"));
  EXPECT_EQ(summary().at("verdicts").at("crash"), 2);
  EXPECT_EQ(text_of(files_ / "out.bin"), bytes_of({0, 0, 0, 0}));
}

TEST_F(Stream, RefusesPartOfAFrameWithBothSizes) {
  files_.write("in.bin", bytes_of({1, 2, 3}));
  EXPECT_THAT(expect(2, command).err,
              HasSubstr("has 12 bytes, which is not a whole number of frames of 8 bytes"));
  EXPECT_FALSE(std::filesystem::exists(files_ / "out.bin"));
}

TEST_F(Stream, NeverWritesOverItsInput) {
  EXPECT_THAT(expect(2, "stream abs.json --input in.bin --output ./in.bin").err,
              HasSubstr("would overwrite"));
  EXPECT_EQ(text_of(files_ / "in.bin"), bytes_of({-1, 2, -3, 4}));
}

TEST_F(Stream, AFullDiskIsNoPass) {
  EXPECT_THAT(expect(2, "stream abs.json --input in.bin --output /dev/full").err, HasSubstr("No space left"));
}

}  // namespace
}  // namespace opsmith
