#include <regex>

#include "tests/cli/program.h"

namespace opsmith {
namespace {

/// Runs the commands in a page's `sh` blocks, in order, among small files with the names that the pages use.
class Manual : public Program, public testing::WithParamInterface<const char*> {
 protected:
  Manual() {
    for (const char* op : {"Abs", "Neg", "Exp", "Relu"})
      files_.write_graph(fmt::format("corpus/{}.json", op), op);
    files_.write_graph("kernel.json", "Abs", 1, "uint8");
    const std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': (1,)}\n";
    for (const char* name : {"dump/inputs/x.npy", "dump/outputs/y.npy"})
      files_.write(name,
                   fmt::format("\x93NUMPY\1{0}{1}{0}{2}\7", '\0', static_cast<char>(header.size()), header));
    files_.write("frames.bin", std::string(8, '\0'));
    files_.write("networks/profiling_base.csv", "Name,Min(us)_20210705\nkernel,2.5\n");
    expect(1, "run corpus/Neg.json" + faulty("fault=corrupt"));
    EXPECT_EQ(
        shell("cp -r corpus my-graphs && mv out/findings onnx-tests && cp onnx-tests/*/model.onnx .").status,
        0);
  }

  static Strings commands_in(const std::string& page) {
    static const std::regex command("^(?:scripts/)?opsmith ([^#]*)");
    // Other compilers, other machines and timed shards have tests of their own.
    static const std::regex elsewhere("--via|tvm|xla|--from");
    Strings commands;
    std::istringstream lines(page);
    bool is_shell = false;
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("```")) is_shell = line == "```sh";
      std::smatch found;
      if (is_shell && std::regex_search(line, found, command) && !std::regex_search(line, elsewhere))
        commands.push_back(found[1]);
    }
    return commands;
  }
};

TEST_P(Manual, HasCommandsThatWork) {
  const Strings commands = commands_in(text_of(fmt::format("{}/{}.md", OPSMITH_SOURCE_DIR, GetParam())));
  ASSERT_FALSE(commands.empty());
  for (std::string command : commands) {
    command = std::regex_replace(command, std::regex(R"(--time \w+|--cases \d+)"), "--cases 20 --seed 1");
    command = std::regex_replace(command, std::regex(R"(--shard \d+/\d+)"), "--shard 0/1");
    const Ran ran = opsmith(command);
    // Fuzzing may meet real faults, and timing a busy machine.
    const bool may_fail = command.starts_with("fuzz") || command.starts_with("baseline check");
    EXPECT_TRUE(ran.status == 0 || (may_fail && (ran.status == 1 || ran.out.contains("nothing was checked"))))
        << command << '\n'
        << ran;
  }
}

INSTANTIATE_TEST_SUITE_P(Pages, Manual,
                         testing::Values("README", "docs/baselines", "docs/ci", "docs/commands",
                                         "docs/findings", "docs/fuzzing", "docs/layouts"),
                         [](const auto& page) {
                           return std::filesystem::path(page.param).filename().string();
                         });

}  // namespace
}  // namespace opsmith
