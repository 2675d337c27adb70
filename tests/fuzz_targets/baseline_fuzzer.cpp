#include "baselines/akg_csv.h"
#include "tests/fuzz_targets/reader.h"

/// Any bytes are refused with a reason, or are baselines: ours, or AKG's.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace opsmith;
  const std::string_view text(data, size);
  if (text.starts_with('{')) return try_reading("baseline.json", text, read_baselines);
  return try_reading("baseline.csv", text,
                     [](const auto& file) { read_akg_csv(file, {}, "machine", "backend"); });
}
