#include "composite/npy.h"
#include "tests/fuzz_targets/reader.h"

/// Any bytes are refused with a reason, or are a tensor.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace opsmith;
  return try_reading("x.npy", {data, size}, [](const auto& file) { read_npy(file, DType::bfloat16); });
}
