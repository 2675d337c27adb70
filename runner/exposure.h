#pragma once

#include <cstdint>
#include <string>

#include "composite/model.h"

// Running a graph with its intermediates as further outputs, so that each node is judged by itself.

namespace opsmith {

/// More than this is never exposed.
constexpr int64_t most_exposed_bytes = int64_t{2} << 30;

/// What exposing would add to the outputs; 0 if there is nothing to expose.
int64_t exposed_bytes(const Graph& graph);

/// `some` is enough to keep bounds from growing, and `all` to tell which node is wrong.
enum class Exposure : uint8_t { some, all };

/// The same model with its intermediates after its outputs.
Model expose(const Model& model, Exposure exposure = Exposure::all);

/// The position of the node that computes an output, if one does.
std::optional<size_t> producer_of(const Graph& graph, size_t output);

/// The same node, for people: `node 12 'encoder/dense' (MatMul)`.
std::string describe_producer(const Graph& graph, size_t output);

}  // namespace opsmith
