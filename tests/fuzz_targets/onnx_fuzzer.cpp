#include "composite/model.h"
#include "tests/fuzz_targets/reader.h"

/// Any bytes are refused with a reason, or are a graph that can be written again.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace opsmith;
  return try_reading("model.onnx", {data, size},
                     [](const auto& file) { to_onnx({.graph = read_model(file).graph}); });
}
