#pragma once

#include <compare>
#include <filesystem>
#include <string>

#include "graph/graph.h"

namespace opsmith {

/// Two timings are comparable only under the same key. Keys are stored, so none may change between releases.
struct BaselineKey {
  std::string machine;  ///< From `machine_kind`.
  std::string backend;  ///< From `BackendSpec::configuration`: any build or version of it has the same.
  std::string graph;    ///< From `graph_digest`.

  auto operator<=>(const BaselineKey&) const = default;
};

/// A hash of what the graph computes: operators, attributes, types, constants and wiring, but no names.
std::string graph_digest(const Graph& graph);

/// The processor, its widest vectors and its number of cores: `AMD EPYC (25/1), avx2, 8 cores`.
std::string machine_kind(const std::filesystem::path& cpuinfo = "/proc/cpuinfo");

}  // namespace opsmith
