#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "graph/graph.h"
#include "ops/domain.h"

namespace opsmith {

enum class InputSet : uint8_t {
  ordinary,  ///< Signed, of full precision, and inside each operator's domain.
  exact,     ///< Small integers and powers of two, so that a sum has one answer in any order.
  boundary,  ///< Zeros, ties, infinities, NaN and limits.
  sparse,    ///< Full precision but mostly zeros, so that a long sum has few roundings to hide behind.
};

std::string_view to_string(InputSet set);

/// For each value, what its consumers need of it.
std::vector<Domain> domains_of(const Graph& graph);

/// Makes a graph's input values. They depend on the seed and the graph alone.
class InputMaker {
 public:
  /// `longest_sum` is the most terms that go into any one element. With `narrow_integers`, int64 gets only
  /// values that are far from the limits of int32.
  InputMaker(const Graph& graph, int64_t longest_sum, bool finite_only, bool narrow_integers = false);

  /// Those of the first `count` sets that add something for this graph.
  std::vector<InputSet> sets(int count) const;

  /// `inputs` have the storage types of the graph's inputs.
  void fill(InputSet set, uint64_t seed, std::span<const Tensor> inputs) const;

 private:
  /// The share of an input's elements that are not zero.
  double density(InputSet set, size_t input) const;

  const Graph& graph_;
  int64_t longest_sum_;
  bool finite_only_;
  bool narrow_integers_;
  std::vector<Domain> domains_;  ///< By value.
  int64_t largest_input_ = 0;
};

}  // namespace opsmith
