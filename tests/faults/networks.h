#pragma once

#include "graph/graph.h"

// Deep graphs with constant weights, in which bounds that start from the inputs grow too wide to judge by.

namespace opsmith {

Graph perceptron(int layers, DType dtype);
Graph transformer(int layers, DType dtype);
Graph residual_network(int blocks, DType dtype);

}  // namespace opsmith
