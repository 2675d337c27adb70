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

int64_t unrolled_steps(const Graph& graph) {
  int64_t total = 0;
  for (const Node& node : graph.nodes) {
    if (const auto& steps = operator_named(node.op).steps) total += steps(Call(graph, node));
  }
  return total;
}

double largest_operand(const Graph& graph, const Node& node) {
  int64_t largest = 0;
  for (const ValueId id : node.operands)
    largest = std::max(largest, id == absent ? 0 : graph.type(id).size());
  return static_cast<double>(largest);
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
    for (const std::span<const ValueId> values : {std::span(node.results), std::span(node.operands)}) {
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
  constexpr int64_t bytes_per_step = 200'000;
  int64_t largest_sum = 0;
  for (const Node& node : graph.nodes) {
    if (terms_of(graph, node) > std::ssize(node.operands))
      largest_sum = std::max(largest_sum, graph.type(node.results[0]).size());
  }
  const int64_t exposed = exposed_bytes(graph);
  return graph.boundary_bytes() + peak_intermediate_bytes(graph) + (bytes_per_stored_sum * largest_sum) +
         (bytes_per_step * unrolled_steps(graph)) + (exposed <= most_exposed_bytes ? exposed : 0);
}

int64_t estimate_footprint(const Graph& graph) {
  return std::max(graph.boundary_bytes(), peak_intermediate_bytes(graph));
}

int64_t estimate_work(const Graph& graph) {
  // A matrix product does many multiplications in the time that it takes to fetch an element.
  constexpr double terms_per_fetch = 16;
  constexpr int64_t work_per_step = 100'000;
  auto work = static_cast<double>(graph.boundary_elements() + (work_per_step * unrolled_steps(graph)));
  for (const Node& node : graph.nodes) {
    const auto size = static_cast<double>(graph.type(node.results[0]).size());
    work += std::max({size, largest_operand(graph, node),
                      size * static_cast<double>(terms_of(graph, node)) / terms_per_fetch});
  }
  return static_cast<int64_t>(std::min(work, 0x1p52));
}

double estimate_seconds(const Graph& graph) {
  // In nanoseconds, fitted to real graphs on ONNX Runtime.
  constexpr double per_case = 2e6;
  constexpr double per_node = 3e5;
  constexpr double per_boundary_element = 6;
  constexpr double per_element = 10;
  constexpr double per_elementary_function = 40;
  constexpr double per_element_of_a_product = 75;
  constexpr double per_multiplication = 0.65;

  double time = per_case + (per_boundary_element * static_cast<double>(graph.boundary_elements()));
  for (const Node& node : graph.nodes) {
    const std::string& family = operator_named(node.op).family;
    const auto size = static_cast<double>(graph.type(node.results[0]).size());
    const double terms = size * static_cast<double>(terms_of(graph, node));
    const double operand = largest_operand(graph, node);
    // A product is a sum that uses each element of its operands many times.
    const bool is_product = terms > 4 * size && terms > 2 * operand;
    time += per_node;
    if (is_product) {
      time += (per_multiplication * terms) + (per_element_of_a_product * (size + operand));
    } else if (family != "shapes") {
      time += std::max(terms, operand) * (family == "elementary" ? per_elementary_function : per_element);
    }
  }
  return time * 1e-9;
}

}  // namespace opsmith
