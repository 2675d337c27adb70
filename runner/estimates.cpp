#include <algorithm>

#include "ops/registry.h"
#include "runner/check.h"
#include "runner/exposure.h"

namespace opsmith {
namespace {

int64_t terms_of(const Graph& graph, const Node& node) {
  const auto& terms = operator_named(node.op).terms;
  return terms ? std::max<int64_t>(terms(Call(graph, node)), 1) : 1;
}

/// The most bytes of intermediates that are alive at once in a backend that fuses nothing and widens halves.
int64_t peak_intermediate_bytes(const Graph& graph) {
  const auto bytes = [&](ValueId id) {
    return std::max(graph.type(id).byte_count(), 4 * graph.type(id).size());
  };
  std::vector<bool> is_alive(graph.values.size());
  int64_t alive = 0;
  int64_t peak = 0;
  for (const Node& node : graph.nodes | std::views::reverse) {
    for (const auto& values : {node.results, node.operands}) {
      for (const ValueId id : values) {
        if (id != absent && !is_alive[id]) alive += bytes(id);
        if (id != absent) is_alive[id] = true;
      }
    }
    peak = std::max(peak, alive);
    for (const ValueId id : node.results) alive -= bytes(id);
  }
  return peak;
}

}  // namespace

int64_t estimate_memory(const Graph& graph) {
  // The oracle stores the results of sums, and for a reduction their accumulators too.
  constexpr int64_t bytes_per_stored_sum = 60;
  int64_t largest_sum = 0;
  for (const Node& node : graph.nodes) {
    if (terms_of(graph, node) > std::ssize(node.operands))
      largest_sum = std::max(largest_sum, graph.type(node.results[0]).size());
  }
  const int64_t exposed = exposed_bytes(graph);
  return graph.boundary_bytes() + peak_intermediate_bytes(graph) + (bytes_per_stored_sum * largest_sum) +
         (exposed <= most_exposed_bytes ? exposed : 0);
}

int64_t estimate_work(const Graph& graph) {
  // A matrix product does many multiplications in the time that it takes to fetch an element.
  constexpr double terms_per_fetch = 16;
  auto work = static_cast<double>(graph.boundary_elements());
  for (const Node& node : graph.nodes) {
    int64_t largest = 0;
    for (const ValueId id : node.operands)
      largest = std::max(largest, id == absent ? 0 : graph.type(id).size());
    const auto size = static_cast<double>(graph.type(node.results[0]).size());
    work += std::max({size, static_cast<double>(largest),
                      size * static_cast<double>(terms_of(graph, node)) / terms_per_fetch});
  }
  return static_cast<int64_t>(std::min(work, 0x1p52));
}

}  // namespace opsmith
