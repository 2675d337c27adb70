#include <gtest/gtest.h>

#include <algorithm>

#include "backends/backend.h"

namespace opsmith {
namespace {

TEST(Coverage, ShowsTheEdgesThatAnInstrumentedPluginTook) {
  Backend backend(BackendSpec::parse(GUARDED_BACKEND));
  const auto edges_for = [&](const std::string& op) {
    backend.take_coverage();
    backend.compile({parse_onnx_text("g (float[2] x) => (y) { y = " + op + "(x) }", 21)[0]}, {});
    return std::vector(std::from_range, backend.take_coverage());
  };
  const std::vector<std::byte> outer = edges_for("Neg");
  EXPECT_NE(outer, std::vector<std::byte>(outer.size()));
  EXPECT_NE(edges_for("Cosh"), outer);
  EXPECT_TRUE(Backend({}).take_coverage().empty());
}

}  // namespace
}  // namespace opsmith
