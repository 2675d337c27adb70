#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "backends/backend.h"
#include "graph/errors.h"
#include "oracle/oracle.h"

namespace opsmith {

namespace fs = std::filesystem;
using Rows = std::vector<Reals>;

/// A folder that lasts as long as one test.
class Scratch {
 public:
  Scratch() { fs::create_directories(path_); }
  Scratch(const Scratch&) = delete;
  ~Scratch() { fs::remove_all(path_); }

  const fs::path& path() const { return path_; }
  fs::path write(const std::string& name, std::string_view bytes) const {
    fs::create_directories((path_ / name).parent_path());
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return path_ / name;
  }

 private:
  fs::path path_ = fs::path(testing::TempDir()) / fmt::format("opsmith composite {}", getpid());
};

template <class Error = InvalidInput>
auto refuses(const std::string& cause) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(cause));
}

inline Backend& onnxruntime() {
  static Backend backend(BackendSpec::parse("onnxruntime"));
  return backend;
}

/// The outputs that ONNX Runtime gives, which the oracle must allow too.
inline Rows outputs_of(const Model& model, const Rows& inputs, const std::vector<ValueId>& exposed = {}) {
  Backend& backend = onnxruntime();
  Model observed = model;
  for (const ValueId value : exposed)
    observed.graph.outputs.push_back({model.graph.values[value].name, value});
  if (model.onnx) observed.onnx = std::make_shared<const std::string>(to_onnx(model, exposed));
  backend.compile(observed, {});
  require(inputs.size() == backend.inputs().size(), "the graph has {} inputs", backend.inputs().size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& input = backend.inputs()[i];
    std::ranges::copy(Tensor::of_reals(input.type(), inputs[i]).bytes(), input.bytes().begin());
  }
  backend.run();
  const Oracle oracle(model.graph, portable_profile());
  EXPECT_FALSE(oracle.judge(backend.inputs(), backend.outputs().first(model.graph.outputs.size())).mismatch);
  Rows outputs;
  for (const Tensor& output : backend.outputs()) outputs.push_back(output.reals());
  return outputs;
}

inline Reals counting(int64_t count) {
  const Ints integers = first_integers(count);
  return {integers.begin(), integers.end()};
}

inline Strings output_names(const Graph& graph) {
  Strings names;
  for (const Output& output : graph.outputs) names.push_back(output.name);
  return names;
}

/// Composite JSON. Each input is like `x float32 2x3`, and single quotes stand for double ones.
inline std::string composite(const Strings& inputs, std::string_view nodes, std::string_view more = "") {
  Strings descriptions;
  for (const std::string& input : inputs) {
    const size_t first = input.find(' ');
    const size_t last = input.rfind(' ');
    descriptions.push_back(fmt::format("[{{'tensor_name': '{}', 'data_type': '{}', 'shape': '{}'}}]",
                                       input.substr(0, first), input.substr(first + 1, last - first - 1),
                                       input.substr(last + 1)));
  }
  std::string text = fmt::format("{{'input_desc': [{}], 'op_desc': [{}]{}{}}}", fmt::join(descriptions, ", "),
                                 nodes, more.empty() ? "" : ", ", more);
  std::ranges::replace(text, '\'', '"');
  return text;
}

/// The key that marks a file as MindSpore's.
constexpr std::string_view dumped = "'process': 'cuda'";

}  // namespace opsmith
