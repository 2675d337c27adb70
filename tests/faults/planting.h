#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "composite/model.h"
#include "ops/term.h"

// Miscompilations, for measuring how sharp the oracle is. The oracle sees the right graph while a correct
// backend is handed a wrong one, which is all that a wrong compiler amounts to.

namespace opsmith {

/// A node about to be miscompiled.
struct Site {
  const Graph& graph;
  const Node& node;
  std::vector<Term> operands;

  /// The node as it should be, or with other operands or attributes.
  Term right() const { return with(operands); }
  Term with(const std::vector<Term>& others, Attributes changes = {}) const;
  bool is(std::initializer_list<std::string_view> ops) const;
  const TensorType& result() const { return graph.type(node.results[0]); }
};

struct Fault {
  std::string_view name;
  /// The wrong result, or nothing if this kind of fault cannot happen there.
  Term (*plant)(const Site& site);
};

std::span<const Fault> all_faults();
const Fault& fault_named(std::string_view name);

/// `model` as a backend would run it that has `fault` at the chosen nodes. Nothing if it fits none of them.
std::optional<Model> plant(const Model& model, const Fault& fault,
                           const std::function<bool(size_t node)>& chosen);

}  // namespace opsmith
