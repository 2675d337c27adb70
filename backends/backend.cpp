#include "backends/backend.h"

#include "backends/supervisor.h"

namespace opsmith {
namespace {

std::string to_composite_json(Graph graph, const std::vector<ValueId>& exposed) {
  for (const ValueId value : exposed) graph.outputs.push_back({graph.values[value].name, value});
  return opsmith::to_composite_json(graph);
}

}  // namespace

Backend::Backend(BackendSpec spec)
    : spec_(std::move(spec)), supervisor_(std::make_unique<Supervisor>(spec_)) {}
Backend::Backend(Backend&&) noexcept = default;
Backend& Backend::operator=(Backend&&) noexcept = default;
Backend::~Backend() = default;

const BackendSpec& Backend::spec() const { return spec_; }
const BackendInfo& Backend::info() const { return supervisor_->info(); }

Timing Backend::compile(const Model& model, const Limits& limits, const std::vector<ValueId>& exposed) {
  const Graph& graph = model.graph;
  Program program{
      .bytes = supervisor_->format() == "onnx" ? to_onnx(model, exposed) : to_composite_json(graph, exposed),
      .folder = model.folder};
  const auto port = [&](const std::string& name, ValueId value) {
    return Program::Port{name, storage_type(graph.type(value))};
  };
  for (const ValueId value : graph.inputs) program.inputs.push_back(port(graph.values[value].name, value));
  for (const Output& output : graph.outputs) program.outputs.push_back(port(output.name, output.value));
  for (const ValueId value : exposed) program.outputs.push_back(port(graph.values[value].name, value));
  return supervisor_->compile(std::move(program), limits);
}

std::span<const Tensor> Backend::inputs() { return supervisor_->inputs(); }
std::span<const Tensor> Backend::outputs() { return supervisor_->outputs(); }
Timing Backend::run() { return supervisor_->run(); }
std::byte Backend::poison() const { return supervisor_->poison(); }
Seconds Backend::time(Seconds budget) { return supervisor_->time(budget); }
void Backend::release_memory(int64_t reserve_bytes) { supervisor_->release_memory(reserve_bytes); }

}  // namespace opsmith
