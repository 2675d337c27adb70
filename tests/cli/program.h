#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "runner/replay.h"
#include "tests/workspace.h"

namespace opsmith {

/// Runs the real program through a shell, in a folder of its own.
class Program : public testing::Test {
 protected:
  using Json = nlohmann::json;

  struct Ran {
    int status = 0;
    std::string out;
    std::string err;

    friend std::ostream& operator<<(std::ostream& stream, const Ran& ran) {
      return stream << "status " << ran.status << '\n' << ran.out << ran.err;
    }
  };

  static std::string program() { return shell_line({OPSMITH_PROGRAM}); }
  /// The option for ONNX Runtime with a fault planted in it.
  static std::string faulty(const std::string& options) {
    return " --backend " + shell_line({FAULTY_BACKEND "," + options});
  }

  Ran shell(const std::string& script) const {
    const std::string command = fmt::format("cd {} && unset OPSMITH_COMMAND && ({}\n) >.out 2>.err",
                                            shell_line({files_.root()}), script);
    const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
    return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), text_of(files_ / ".out"),
            text_of(files_ / ".err")};
  }

  Ran opsmith(const std::string& arguments) const { return shell(program() + ' ' + arguments); }

  /// Runs a command with `--out out`, expecting an exit status.
  Ran expect(int status, const std::string& arguments) const {
    const Ran ran = opsmith(arguments + " --out out");
    EXPECT_EQ(ran.status, status) << arguments << '\n' << ran;
    return ran;
  }

  Json document(const std::filesystem::path& file) const { return Json::parse(text_of(files_ / file)); }
  Json summary() const { return document("out/summary.json"); }

  /// The lines of results.jsonl by case, less their timings.
  std::map<std::string, Json> results() const {
    std::map<std::string, Json> cases;
    std::ifstream lines(files_ / "out/results.jsonl");
    for (std::string line; std::getline(lines, line);) {
      Json result = Json::parse(line);
      for (const char* key : {"seconds", "compile_seconds", "run_seconds", "host_seconds", "device_seconds",
                              "overhead_seconds", "failure_seconds", "backend_cpu_seconds"})
        EXPECT_EQ(result.erase(key), 1) << key;
      EXPECT_TRUE(cases.emplace(result.at("case"), result).second) << line;
    }
    return cases;
  }

  std::vector<std::filesystem::path> findings() const {
    return {std::filesystem::directory_iterator(files_ / "out/findings"), {}};
  }

  Workspace files_;
};

}  // namespace opsmith
