#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "composite/model.h"

namespace opsmith {

/// A graph has an operator, a type or an attribute that a format cannot hold.
struct Inexpressible : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A language in which compilers take their models.
struct Format {
  std::string_view name;
  std::string_view file;  ///< What a finding calls it.
  /// With the graph's inputs and outputs in order. Throws Inexpressible.
  std::string (*write)(const Model&);
};

/// Throws InvalidInput.
const Format& format_named(std::string_view name);

/// For a reader who cannot see the model's folder: weights that lie in other files are written in.
std::string write_self_contained(const Format& format, const Model& model);

/// A module whose function `main` is the graph.
std::string to_stablehlo(const Graph& graph);
/// Python that defines `main(*inputs)`, and expects `torch` and the `device`. It holds no name from the
/// graph.
std::string to_torch_source(const Graph& graph);
/// Composite JSON in AKG's own terms. Tensor constants are further inputs, with their bytes under `hex`.
std::string to_akg_json(const Graph& graph);

}  // namespace opsmith
