#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/attribute.h"
#include "ops/signature.h"

namespace opsmith {

class Support;

/// The layouts of a packed case, by name. Those left empty are the plain ones.
struct Layouts {
  std::string input;
  std::string working;
  std::string output;
  std::string filter;

  bool operator==(const Layouts&) const = default;
};

struct FuzzRequest {
  std::vector<std::string> operators;  ///< Cases take turns among them; none means all.
  std::vector<Shape> shapes;
  DTypes dtypes;
  Attributes attributes;
  std::optional<int> opset;
  int64_t mean_elements = 16384;  ///< Of a case's inputs and outputs together.
  std::optional<int64_t> nodes;
  Layouts layouts;
  std::vector<std::filesystem::path> corpus;  ///< Graphs to use as motifs.
  /// Graphs keep to what this allows. Null: everything.
  std::shared_ptr<const Support> support;

  /// Whether it asks for graphs of any shape, rather than for one operator at a time as it is given.
  bool wants_graphs() const {
    const bool is_about_operands =
        !shapes.empty() || !attributes.empty() || dtypes.size() > 1 || layouts != Layouts{};
    return nodes.value_or(1) > 1 || !corpus.empty() || (!is_about_operands && operators.size() != 1);
  }
};

}  // namespace opsmith
