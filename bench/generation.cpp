// Times the drawing of graphs and their serialisation to ONNX, by their number of nodes.

#include <fmt/format.h>

#include <chrono>

#include "fuzz/generate.h"
#include "fuzz/support.h"

int main() {
  using namespace opsmith;
  using Clock = std::chrono::steady_clock;
  constexpr int64_t nodes_in_all = 100'000;
  constexpr int64_t mean_elements = 26'000;

  const auto support = std::make_shared<const Support>(Support::of({}));
  for (const int64_t nodes : {9, 30, 100, 300, 1000}) {
    const Generator generator({.mean_elements = mean_elements, .nodes = nodes, .support = support});
    const int64_t cases = nodes_in_all / nodes;
    const auto start = Clock::now();
    for (int64_t index = 0; index < cases; ++index) to_onnx(generator.at(1, index).model);
    fmt::println("{} {}", nodes, Seconds(Clock::now() - start).count() / static_cast<double>(cases));
  }
}
