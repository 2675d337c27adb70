#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "graph/dtype.h"

// How often the graph generator does what. The chances within one node are those of its operator's `draw`.

namespace opsmith::policy {

constexpr int64_t most_nodes = 50;

// What a case starts from, and whether more nodes follow. Half of the known bugs need a rewrite to fire.
constexpr double starts_from_motif = 0.42;
constexpr double motif_is_users = 0.5;
constexpr double motif_grows = 0.15;
constexpr double operator_grows = 0.35;
/// How many things are changed in a motif; each entry is equally likely.
constexpr std::array changes_to_motif = {0, 1, 1, 1, 1, 2, 2, 2, 3, 4};
constexpr double grown_graph_is_changed = 0.3;

// Each further step.
constexpr double adds_motif = 0.05;
constexpr double adds_named_operator = 0.6;
constexpr double adds_common_operator = 0.5;
constexpr double follows_last_value = 0.65;
constexpr double joins_two_values = 0.3;
constexpr double shares_operand = 0.4;
constexpr double exposes_intermediate = 0.05;

// The graph as a whole.
constexpr double uses_default_opset = 0.35;
constexpr double has_symbolic_extents = 0.1;
/// The chance that an input becomes a constant; each entry is equally likely.
constexpr std::array constant_shares = {0.0, 0.0, 0.4, 0.9};
constexpr double constant_is_special = 0.3;
constexpr std::array special_constants = {0.0, 1.0, -1.0, 2.0, 0.0, 1.0, 0.5};

/// No tensor is larger than this many times the mean size of a case.
constexpr int64_t largest_tensor = 16;
/// Nor does a node or a motif take more work than this many passes over such a tensor.
constexpr int64_t most_work = 64;

/// What optimisers fold, move and fuse.
constexpr auto common_operators = std::to_array<std::string_view>(
    {"Add",     "Add",       "Mul",        "Mul",      "Sub",     "Div",     "Relu",    "Clip",
     "Sigmoid", "Transpose", "Transpose",  "Reshape",  "Reshape", "Cast",    "Cast",    "MatMul",
     "Gemm",    "Conv",      "Pad",        "Slice",    "Concat",  "Split",   "Squeeze", "Expand",
     "Gather",  "Unsqueeze", "Identity",   "Where",    "Softmax", "Flatten", "Shape",   "Neg",
     "Dropout", "MaxPool",   "ReduceMean", "ReduceSum"});

/// What a type is changed to, half of the time; otherwise any.
constexpr std::array usual_other_types = {DType::float64, DType::float64, DType::float16, DType::float16,
                                          DType::int32,   DType::int64,   DType::int8,    DType::uint8};

}  // namespace opsmith::policy
