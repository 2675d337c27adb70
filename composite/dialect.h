#pragma once

#include <set>
#include <string>
#include <vector>

#include "composite/json_values.h"
#include "ops/builder.h"
#include "ops/term.h"

namespace opsmith {

/// A node as a composite file writes it, in ONNX's terms or in AKG's.
struct WrittenNode {
  GraphBuilder& builder;
  std::string op;  ///< The registry's name.
  std::string label;
  std::vector<Term> operands;
  std::vector<bool> is_fractal;  ///< For each operand.
  Attributes attributes;
  /// Attributes that are written the way MindSpore writes its scheduling hints.
  std::set<std::string> possible_hints;
  std::vector<Declared> results;  ///< At least one.
  /// MindSpore wrote the file, so AKG's defaults hold and no attribute is misspelt.
  bool is_dumped = false;
};

bool is_fractal(const Declared& tensor);

/// The registry's name for an operator of a composite file. Throws NoReference for one that is valid but that
/// opsmith cannot evaluate.
std::string composite_operator(const std::string& name, int opset);

/// Adds the nodes that compute it, and gives its results.
std::vector<Term> add_written_node(WrittenNode& written);

}  // namespace opsmith
