#pragma once

#include <set>
#include <span>
#include <string>
#include <string_view>

#include "graph/graph.h"
#include "ops/edits.h"

// What is out of the ordinary in a graph. Whatever oddity a failure cannot do without is its trigger.

namespace opsmith {

using Oddities = std::set<std::string>;

/// A kind of element.
struct OddValue {
  std::string_view name;
  bool (*includes)(double value);
};
std::span<const OddValue> odd_values();

/// Of shapes, attributes, and the contents of all data that has any: `empty`, `mode=reflect`, `NaN`.
Oddities oddities_of(const Graph& graph, const Leaves& leaves);

/// Whether a failure is taken to need this oddity even if the graph has no valid form without it.
bool is_glaring(const std::string& oddity);

/// Whether it is a kind of element, or a length over which errors in them add up.
bool is_about_values(const std::string& oddity);
/// Whether any operator could have it, as against a form of one operator.
bool is_about_data(const std::string& oddity);

/// From the most ordinary on.
std::span<const DType> dtypes_by_ordinariness();

}  // namespace opsmith
