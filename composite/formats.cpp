#include "composite/formats.h"

#include <algorithm>
#include <array>

#include "graph/errors.h"

namespace opsmith {
namespace {

constexpr auto formats = std::to_array<Format>({
    {"onnx", "model.onnx", [](const Model& model) { return to_onnx(model); }},
    {"composite", "graph.json", [](const Model& model) { return to_composite_json(model.graph); }},
    {"stablehlo", "model.mlir", [](const Model& model) { return to_stablehlo(model.graph); }},
    {"torch", "model.py", [](const Model& model) { return to_torch_source(model.graph); }},
    {"akg", "model.info", [](const Model& model) { return to_akg_json(model.graph); }},
});

}  // namespace

const Format& format_named(std::string_view name) {
  const auto* const found = std::ranges::find(formats, name, &Format::name);
  require(found != formats.end(), "it takes models in the unknown format '{}'", name);
  return *found;
}

std::string write_self_contained(const Format& format, const Model& model) {
  // ONNX names external weights under this key.
  const bool may_have_external_data = model.onnx && model.onnx->contains("location");
  return may_have_external_data ? format.write({.graph = model.graph}) : format.write(model);
}

}  // namespace opsmith
