#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "graph/choices.h"
#include "ops/draw.h"
#include "runner/case.h"

namespace opsmith {

struct FuzzRequest {
  std::vector<std::string> operators;  ///< Cases take turns among them; none means all.
  std::vector<Shape> shapes;
  DTypes dtypes;
  Attributes attributes;
  std::optional<int> opset;
  int64_t mean_elements = 16384;  ///< Of a case's inputs and outputs together.
};

/// Draws a graph. An impossible request throws InvalidInput, saying which rule it breaks.
Graph generate_graph(const FuzzRequest& request, uint64_t index, Choices& choices);

/// Case `index` of a run, which depends on nothing but these arguments. Its `replay` is left to the caller.
Case generate_case(const FuzzRequest& request, uint64_t seed, uint64_t index);

}  // namespace opsmith
