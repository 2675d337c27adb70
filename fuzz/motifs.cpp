#include "fuzz/motifs.h"

#include <fmt/std.h>

#include <array>
#include <cctype>

#include "composite/model.h"
#include "fuzz/stock.h"
#include "ops/edits.h"
#include "oracle/inputs.h"

namespace opsmith {
namespace {

constexpr int library_opset = 23;
constexpr std::array library_texts = {
#include "fuzz/motifs/activations.txt.inc"
    ,
#include "fuzz/motifs/algebra.txt.inc"
    ,
#include "fuzz/motifs/convolutions.txt.inc"
    ,
#include "fuzz/motifs/movement.txt.inc"
    ,
#include "fuzz/motifs/normalisations.txt.inc"
    ,
#include "fuzz/motifs/products.txt.inc"
    ,
#include "fuzz/motifs/quantisation.txt.inc"
};

/// Applies the two shorthands of the library: an input whose name starts with a capital is a constant of any
/// ordinary values, and a single float is a scalar.
Graph spelled_out(Graph draft) {
  const std::vector<Domain> domains = domains_of(draft);
  Choices choices(derive_seed(0, draft.name));
  for (const ValueId leaf : leaves_of(draft).data) {
    const Value& value = draft.values[leaf];
    if (value.is_constant() && is_float(value.type.dtype) && value.type.shape == Shape{1})
      reshape_leaf(draft, leaf, {});
    if (value.is_input && std::isupper(value.name[0]) != 0)
      make_constant(draft, leaf, draw_contents(value.type, domains[leaf], 0, choices));
  }
  return rebuilt(draft);
}

Graph shortened(Graph graph, int64_t mean_elements) {
  constexpr int64_t short_enough = 16;
  int64_t shorter = short_enough;
  for (const int64_t extent : extents_of(graph, leaves_of(graph))) {
    if (extent <= short_enough || graph.boundary_elements() <= mean_elements) break;
    Graph draft = graph;
    resize(draft, leaves_of(graph), extent, shorter);
    shorter = std::max<int64_t>(shorter - 3, 2);
    graph = rebuilt_if_sound(draft).value_or(graph);
  }
  return graph;
}

}  // namespace

const std::vector<Graph>& library_motifs() {
  static const std::vector<Graph> motifs = [] {
    std::vector<Graph> all;
    for (const char* text : library_texts) {
      for (Graph& graph : parse_onnx_text(text, library_opset)) all.push_back(spelled_out(std::move(graph)));
    }
    return all;
  }();
  return motifs;
}

std::vector<Graph> corpus_motifs(const std::vector<std::filesystem::path>& paths, int64_t mean_elements) {
  std::vector<Graph> motifs;
  for (const std::filesystem::path& file : find_models(paths)) {
    try {
      motifs.push_back(shortened(standardised(read_model(file).graph), mean_elements));
      motifs.back().name = file.stem();
    } catch (const NoReference&) {  // NOLINT(bugprone-empty-catch): no case made from it could be judged.
    }
  }
  require(paths.empty() || !motifs.empty(), "found no graph that opsmith can evaluate in {}",
          fmt::join(paths, ", "));
  return motifs;
}

}  // namespace opsmith
