// ONNX's own reference implementation must land inside the intervals of every operator.

#include <gtest/gtest.h>

#include <fstream>

#include "fuzz/generate.h"
#include "ops/registry.h"
#include "oracle/inputs.h"
#include "runner/check.h"
#include "runner/replay.h"
#include "tests/reference/departures.h"
#include "tests/workspace.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

constexpr int cases_per_operator = 24;
constexpr size_t parts = 4;

void write_case(const Case& drawn, const fs::path& folder) {
  const Graph& graph = drawn.model.graph;
  DataSet data;
  for (const TensorType& type : graph.input_types()) data.inputs.emplace_back(type);
  InputMaker(graph, 1, true).fill(InputSet::ordinary, drawn.seed, data.inputs);
  fs::create_directories(folder);
  std::ofstream(folder / "model.onnx", std::ios::binary) << to_onnx(drawn.model);
  write_onnx_data_set(graph, data, folder / "test_data_set_0");
}

class Reference : public testing::TestWithParam<size_t> {};

TEST_P(Reference, LandsInsideTheIntervals) {
  const Workspace files;
  Strings names;
  for (size_t i = GetParam(); i < all_operators().size(); i += parts) {
    if (all_operators()[i].is_standard()) names.push_back(all_operators()[i].name);
  }
  const auto folder = [&](const std::string& name, int index) {
    return files / fmt::format("{}-{}", name, index);
  };
  for (const std::string& name : names) {
    const Generator generator({.operators = {name}, .mean_elements = 96});
    for (int index = 0; index < cases_per_operator; ++index)
      write_case(generator.at(1, index), folder(name, index));
  }
  const std::string command =
      shell_line({PYTHON, OPSMITH_SOURCE_DIR "/tests/reference/evaluate.py", files.root()});
  ASSERT_EQ(std::system(command.c_str()), 0);  // NOLINT(bugprone-command-processor)

  for (const std::string& name : names) {
    int passes = 0;
    for (int index = 0; index < cases_per_operator; ++index) {
      const Case subject{.model = read_model(folder(name, index))};
      const Graph& graph = subject.model.graph;
      // NumPy sums 16-bit floats in their own type.
      const bool is_half = info(graph.type(graph.nodes[0].operands[0]).dtype).bits == 16;
      const Result result = verify(subject, is_half ? load_profile("fast-math") : portable_profile());
      passes += result.verdict == Verdict::pass ? 1 : 0;
      if (departure_in(graph) != nullptr) continue;
      EXPECT_NE(result.verdict, Verdict::wrong)
          << result.description << ", opset " << graph.opset << ": " << result.reason;
    }
    EXPECT_EQ(passes > 0, is_implemented(name)) << name << " has " << passes << " passes";
  }
}

INSTANTIATE_TEST_SUITE_P(Parts, Reference, testing::Range<size_t>(0, parts));

}  // namespace
}  // namespace opsmith
