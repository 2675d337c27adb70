#pragma once

#include <algorithm>
#include <functional>

#include "ops/call.h"

// Where onnx.reference 1.22 is no witness, because it departs from the specification's own text.

namespace opsmith {

inline bool is_implemented(const std::string& op) {
  // NonMaxSuppression is there, but fails on the scalar thresholds that its schema asks for.
  return op != "GlobalLpPool" && op != "MaxRoiPool" && op != "NonMaxSuppression";
}

struct Departure {
  const char* how;
  Strings ops;
  std::function<bool(const Call&)> applies;
};

inline const std::vector<Departure>& departures() {
  using enum DType;
  using C = const Call&;
  static const std::vector<Departure> all = {
      {"computes in float32 whatever the type",
       {"AffineGrid", "Erf", "Gelu", "GridSample"},
       [](C x) { return x.dtype() != float32; }},
      {"ignores stash_type", {"LayerNormalization"}, [](C x) { return x.dtype() != float32; }},
      {"widens integers as NumPy does",
       {"ReduceLogSum", "ReduceSumSquare"},
       [](C x) { return is_integer(x.dtype()); }},
      {"takes the cosine in the result's type",
       {"HammingWindow", "HannWindow", "BlackmanWindow"},
       [](C x) { return info(x.result().dtype).bits == 16; }},
      {"trains whenever momentum has its default",
       {"BatchNormalization"},
       [](C x) { return x.opset() < 14; }},
      {"mixes types by NumPy's rules", {"BatchNormalization"}, [](C x) { return x.dtype() != x.dtype(3); }},
      {"flattens the result for empty indices", {"Gather"}, [](C x) { return x.type(1).size() == 0; }},
      {"leaves out the absolute value", {"LpNormalization"}, [](C x) { return x.integer("p") == 1; }},

      {"wraps indices that are out of range, and computes the values by subtraction",
       {"OneHot"},
       [](C) { return true; }},
      {"takes the largest weighted corner, not sample",
       {"RoiAlign"},
       [](C x) { return x.text("mode") == "max"; }},
      {"shifts by half a pixel before opset 16 too", {"RoiAlign"}, [](C x) { return x.opset() < 16; }},
      {"does not sample at 0 where an axis shrinks to one element",
       {"Resize"},
       [](C x) {
         return x.text("coordinate_transformation_mode") == "pytorch_half_pixel" &&
                std::ranges::count(x.result().shape, 1) > std::ranges::count(x.shape(), 1);
       }},
      {"pads by the batch and the channels, and pads VALID too",
       {"Conv", "ConvInteger", "QLinearConv"},
       [](C x) { return x.text("auto_pad") != "NOTSET"; }},
      {"broadcasts a scale for each channel along the wrong axis",
       {"QLinearConv"},
       [](C x) { return x.rank() != 4; }},
      {"gives every group the first bias", {"ConvTranspose"}, [](C x) { return x.integer("group") > 1; }},
      {"sizes windows without dilation, and miscounts those that overhang",
       {"AveragePool", "LpPool", "MaxPool"},
       [](C x) { return x.text("auto_pad") != "NOTSET" || x.flag("ceil_mode"); }},
      {"reads the pads in another order when strides are 1", {"MaxPool"}, [](C x) { return x.has("pads"); }},
      {"reduces the last two axes whatever the rank", {"GlobalMaxPool"}, [](C x) { return x.rank() != 4; }},
      {"loops over the batch in place of the channels",
       {"LRN"},
       [](C x) { return x.shape()[0] != x.shape()[1]; }},
      {"takes unsorted slices along axis 0",
       {"Unique"},
       [](C x) { return !x.flag("sorted") && x.has("axis"); }},
      {"ignores these attributes and the lengths",
       {"GRU", "LSTM", "RNN"},
       [](C x) {
         return x.has("activations") || x.has("clip") || x.has("sequence_lens") || x.flag("input_forget") ||
                x.text("direction") != "forward";
       }},
  };
  return all;
}

/// Why the reference is no witness for this graph of one node, or null.
inline const char* departure_in(const Graph& graph) {
  const Call call(graph, graph.nodes.at(0));
  for (const Departure& departure : departures()) {
    if (std::ranges::contains(departure.ops, call.node().op) && departure.applies(call)) return departure.how;
  }
  return nullptr;
}

}  // namespace opsmith
