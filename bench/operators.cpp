// Times the oracle on each operator alone, for small and large operands. It prints the family, the operator,
// and for each size the median of the draws' nanoseconds per element of input and output.

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "backends/spec.h"
#include "fuzz/single.h"
#include "ops/registry.h"
#include "oracle/inputs.h"
#include "oracle/oracle.h"
#include "runner/check.h"
#include "runner/machine.h"

namespace opsmith {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int draws = 7;

/// In float32 where the operator takes that, and no smaller than was asked for if it can be.
Graph drawn(const Operator& op, int64_t elements, Choices& choices) {
  constexpr int most_tries = 30;
  const Wishes wishes{.elements = elements,
                      .prefers = [](const Formal&, DType dtype) { return dtype == DType::float32; }};
  Graph largest;
  for (int tries = 0; tries < most_tries && largest.boundary_elements() < elements; ++tries) {
    Graph graph = single_node(op, opsets_of(op).back(), wishes, choices);
    if (graph.boundary_elements() >= largest.boundary_elements()) largest = std::move(graph);
  }
  return largest;
}

double nanoseconds_per_element(const Graph& graph, const Profile& profile) {
  std::vector<Tensor> inputs;
  for (const TensorType& type : graph.input_types()) inputs.emplace_back(storage_type(type));
  InputMaker(graph, 1, true).fill(InputSet::ordinary, 1, inputs);
  const std::vector<Tensor> outputs = Oracle(graph, profile).values(Pick::example, inputs);
  const auto start = Clock::now();
  Oracle(graph, profile).judge(inputs, outputs);
  return Seconds(Clock::now() - start).count() * 1e9 /
         static_cast<double>(std::max<int64_t>(graph.boundary_elements(), 1));
}

double median_time(const Operator& op, int64_t elements) {
  const Profile& profile = portable_profile();
  Choices choices(derive_seed(elements, op.name));
  std::vector<double> times;
  while (times.size() < draws)
    times.push_back(nanoseconds_per_element(drawn(op, elements, choices), profile));
  std::ranges::sort(times);
  return times[draws / 2];
}

}  // namespace
}  // namespace opsmith

int main(int argc, char** argv) {
  using namespace opsmith;
  keep_heap_warm();
  const Strings named(argv + 1, argv + argc);
  for (const Operator& op : all_operators()) {
    if (named.empty() || std::ranges::contains(named, op.name))
      fmt::println("{} {} {:.1f} {:.1f}", op.family, op.name, median_time(op, 1000),
                   median_time(op, 200'000));
  }
}
