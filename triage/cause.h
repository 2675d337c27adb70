#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "runner/result.h"

namespace opsmith {

/// Whether the verdict says that the compiler departs from the specification.
bool is_finding(Verdict verdict);

/// The reason without its numbers and names. Empty for a wrong value, which it only spells out, and for a
/// crash, whose signal is a matter of luck.
std::string message_of(const Result& result);

constexpr std::string_view slight_manner = "slight";
constexpr std::string_view nan_manner = "NaN";

/// How the first wrong element is wrong: by a thousandth at most, by being NaN, or else `gross`.
std::string manner_of(const Result& result);

/// The result's own cause, or for one that was not reduced what can be said without: its message, and for a
/// finding its operators and types.
Cause cause_of(const Result& result);

/// The names of the types in a graph, but for those of values that decide shapes.
Strings dtype_names(const Graph& graph);

/// For people: `float64; needs: constant operand; cured by disabling QuickGeluFusion`.
std::string conditions_text(const Cause& cause);

nlohmann::ordered_json cause_json(const Cause& cause);
/// Throws InvalidInput or nlohmann::json::exception.
Cause read_cause(const nlohmann::ordered_json& fields);

}  // namespace opsmith
