#include "backends/backend.h"

#include "backends/supervisor.h"

namespace opsmith {
namespace {

Submission submission_of(const Model& model, const Supervisor& supervisor) try {
  const Graph& graph = model.graph;
  const Format& format = *supervisor.info().format;
  Submission program = supervisor.sees_folders()
                           ? Submission{.bytes = format.write(model), .folder = model.folder}
                           : Submission{.bytes = write_self_contained(format, model)};
  const auto port = [&](const std::string& name, ValueId value) {
    return Submission::Port{name, storage_type(graph.type(value))};
  };
  for (const ValueId value : graph.inputs) program.inputs.push_back(port(graph.values[value].name, value));
  for (const Output& output : graph.outputs) program.outputs.push_back(port(output.name, output.value));
  return program;
} catch (const Inexpressible& lack) {
  throw BackendFailure(BackendFailure::Kind::unsupported, lack.what());
}

}  // namespace

Backend::Backend(BackendSpec spec, size_t device)
    : spec_(std::move(spec)), supervisor_(std::make_unique<Supervisor>(spec_, device)) {}
Backend::Backend(Backend&&) noexcept = default;
Backend& Backend::operator=(Backend&&) noexcept = default;
Backend::~Backend() = default;

const BackendSpec& Backend::spec() const { return spec_; }
const BackendInfo& Backend::info() const { return supervisor_->info(); }

Timing Backend::compile(const Model& model, const Limits& limits, const Strings& disabled) {
  Submission program = submission_of(model, *supervisor_);
  program.disabled = disabled;
  return supervisor_->compile(std::move(program), limits);
}

void Backend::ask_about(const Model& model, const Limits& limits) {
  Submission program = submission_of(model, *supervisor_);
  program.asks_only = true;
  supervisor_->compile(std::move(program), limits);
}

std::span<const Tensor> Backend::inputs() { return supervisor_->inputs(); }
std::span<const Tensor> Backend::outputs() { return supervisor_->outputs(); }
Timing Backend::run() { return supervisor_->run(); }
std::byte Backend::poison() const { return supervisor_->poison(); }
Seconds Backend::time(Seconds budget) { return supervisor_->time(budget); }
Seconds Backend::calibrate(worker::Probe probe) { return supervisor_->calibrate(probe); }
std::span<const std::byte> Backend::take_coverage() { return supervisor_->take_coverage(); }
const Timing& Backend::spent() const { return supervisor_->spent(); }
void Backend::renew() { supervisor_->renew(); }
void Backend::release_memory(int64_t reserve_bytes) { supervisor_->release_memory(reserve_bytes); }

}  // namespace opsmith
