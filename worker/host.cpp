#include "worker/host.h"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <ctime>
#include <span>

#include "worker/coverage.h"
#include "worker/element_types.h"
#include "worker/machine_kind.h"
#include "worker/places.h"
#include "worker/posix.h"
#include "worker/warm_up.h"

namespace opsmith::worker {
namespace {

constexpr size_t longest_message = 8192;

/// How often this thread has gone to sleep of its own accord.
long sleeps() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw;
}

Outcome outcome_of(OpsmithCode code) {
  switch (code) {
    case OPSMITH_OK:
      return Outcome::ok;
    case OPSMITH_UNSUPPORTED:
      return Outcome::unsupported;
    case OPSMITH_WRONG:
      return Outcome::wrong;
    case OPSMITH_LOST:
      return Outcome::lost;
    default:
      return Outcome::error;
  }
}

std::string text(const char* string) {
  return std::string(std::string_view(string != nullptr ? string : "").substr(0, longest_message));
}

Reply timed(const auto& call) {
  const int64_t cpu = nanoseconds(CLOCK_PROCESS_CPUTIME_ID);
  const int64_t wall = nanoseconds(CLOCK_MONOTONIC);
  const OpsmithStatus status = call();
  Reply reply;
  reply.wall_ns = nanoseconds(CLOCK_MONOTONIC) - wall;
  reply.cpu_ns = nanoseconds(CLOCK_PROCESS_CPUTIME_ID) - cpu;
  reply.outcome = outcome_of(status.code);
  if (reply.outcome != Outcome::ok) reply.message = text(status.message);
  return reply;
}

std::span<std::byte> with_guards(const DLTensor& tensor) {
  return {static_cast<std::byte*>(tensor.data) - guard_bytes,
          opsmith_byte_count(&tensor) + (2 * guard_bytes)};
}

const OpsmithPlugin* load(const std::string& name) {
  const std::string path = name.contains('/') ? name : locate("lib/" + name).string();
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw std::runtime_error(dlerror());
  const auto entry = reinterpret_cast<decltype(&opsmith_plugin)>(dlsym(library, "opsmith_plugin"));
  const OpsmithPlugin* plugin = entry != nullptr ? entry() : nullptr;
  if (plugin == nullptr) throw std::runtime_error(name + " is no plug-in: it does not export opsmith_plugin");
  if (plugin->abi != OPSMITH_PLUGIN_ABI) {
    throw std::runtime_error(name + " was built for plug-in ABI " + std::to_string(plugin->abi) + ", not " +
                             std::to_string(OPSMITH_PLUGIN_ABI));
  }
  return plugin;
}

}  // namespace

void Host::Tensors::assign(std::vector<Slot> described) {
  slots = std::move(described);
  tensors.clear();
  for (Slot& slot : slots) {
    tensors.push_back({.device = {kDLCPU, 0},
                       .ndim = static_cast<int32_t>(slot.shape.size()),
                       .dtype = dlpack_type(slot.type),
                       .shape = slot.shape.data()});
  }
}

void Host::Tensors::place(ArenaView& view) {
  if (slots.empty()) return;
  view.prepare(slots.back().offset + opsmith_byte_count(&tensors.back()) + guard_bytes);
  for (size_t i = 0; i < slots.size(); ++i) tensors[i].data = view.data().get() + slots[i].offset;
}

Host::~Host() {
  if (plugin_ != nullptr) plugin_->destroy(self_);
}

Reply Host::serve(Request request, const std::string& payload) try {
  if (request.command == Command::start) return start(request);
  if (plugin_ == nullptr) throw std::runtime_error("no plug-in is loaded");
  switch (request.command) {
    case Command::compile:
      return compile(std::move(request), payload);
    case Command::run:
      return run(std::byte{request.poison});
    case Command::time:
      return time(request.budget_ns);
    case Command::calibrate:
      return {.wall_ns = time_probe(request.probe)};
    case Command::coverage:
      return coverage();
    case Command::release:
      return release(request.kept_bytes);
    default:
      return {};
  }
} catch (const std::exception& error) {
  return {.outcome = Outcome::error, .message = error.what()};
}

std::optional<size_t> Host::input_offset(const void* address) const {
  const size_t offset =
      reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(read_only_.data().get());
  return offset < read_only_.capacity() ? std::optional(offset) : std::nullopt;
}

Reply Host::start(const Request& request) {
  if (request.version != protocol_version)
    throw std::runtime_error("the worker is from another release of opsmith");
  const OpsmithPlugin* const plugin = adapter_ != nullptr ? adapter_ : load(request.library);
  std::vector<OpsmithOption> options;
  options.reserve(request.options.size());
  for (const auto& [key, value] : request.options) options.push_back({key.c_str(), value.c_str()});
  OpsmithInfo info{};
  Reply reply = timed([&] { return plugin->create(options.data(), options.size(), &self_, &info); });
  if (reply.outcome != Outcome::ok) return reply;
  plugin_ = plugin;
  reply.version = text(info.version);
  reply.machine = machine_kind();
  reply.format = text(info.format);
  reply.finite_only = info.finite_only != 0;
  reply.narrow_integers = info.narrow_integers != 0;
  reply.is_untimed = info.untimed != 0;
  reply.declares_support = plugin->supports != nullptr;
  reply.is_instrumented = has_coverage();
  reply.passes.assign(info.passes, info.passes + info.pass_count);
  return reply;
}

Reply Host::compile(Request request, const std::string& model) {
  inputs_.assign(std::move(request.inputs));
  outputs_.assign(std::move(request.outputs));
  std::vector<const char*> disabled;
  for (const std::string& pass : request.disabled) disabled.push_back(pass.c_str());
  const OpsmithModel described{model.data(), model.size(),    request.folder.c_str(),
                               tensors(),    disabled.data(), disabled.size()};
  return timed([&] {
    const OpsmithStatus status =
        plugin_->supports != nullptr ? plugin_->supports(self_, &described) : OpsmithStatus{};
    return status.code != OPSMITH_OK || request.asks_only ? status : plugin_->compile(self_, &described);
  });
}

Reply Host::timed_run(const OpsmithTensors& placed) {
  Reply reply = timed([&] { return plugin_->run(self_, &placed); });
  reply.device_ns = reply.wall_ns;
  if (reply.outcome != Outcome::ok || plugin_->time == nullptr) return reply;
  const double device_ns = plugin_->time(self_) * 1e9;
  if (device_ns >= 0 && device_ns < static_cast<double>(reply.wall_ns))
    reply.device_ns = static_cast<int64_t>(device_ns);
  return reply;
}

Reply Host::run(std::byte poison) {
  inputs_.place(read_only_);
  outputs_.place(writable_);
  for (const DLTensor& output : outputs_.tensors) std::ranges::fill(with_guards(output), poison);

  const OpsmithTensors placed = tensors();
  // Fresh heap memory gets the poison too, so that reading it goes wrong every time. In a large case that
  // would cost too much, and touch pages that the plug-in never would.
  constexpr size_t most_poisoned_bytes = size_t{4} << 20U;
  const bool is_small =
      outputs_.slots.empty() ||
      outputs_.slots.back().offset + opsmith_byte_count(&outputs_.tensors.back()) <= most_poisoned_bytes;
  if (is_small) mallopt(M_PERTURB, std::to_integer<int>(~poison));
  Reply reply = timed_run(placed);
  mallopt(M_PERTURB, 0);

  const auto intact = [&](std::span<const std::byte> guard) {
    return std::ranges::count(guard, poison) == guard_bytes;
  };
  for (size_t i = 0; i < outputs_.slots.size() && reply.outcome == Outcome::ok; ++i) {
    const std::span<const std::byte> bytes = with_guards(outputs_.tensors[i]);
    const bool overran = !intact(bytes.last(guard_bytes));
    if (!overran && intact(bytes.first(guard_bytes))) continue;
    reply.outcome = Outcome::wrong;
    reply.message = std::string(overran ? "wrote past the end" : "wrote before the start") + " of output '" +
                    outputs_.slots[i].name + "'";
  }
  return reply;
}

Reply Host::time(int64_t budget_ns) {
  inputs_.place(read_only_);
  outputs_.place(writable_);
  const OpsmithTensors placed = tensors();
  if (budget_ns > 0) warm_up([&] { plugin_->run(self_, &placed); });
  const int64_t deadline = nanoseconds(CLOCK_MONOTONIC) + budget_ns;
  Reply fastest{.device_ns = INT64_MAX};
  for (int runs = 0; runs == 0 || nanoseconds(CLOCK_MONOTONIC) < deadline; ++runs) {
    const long sleeps_before = sleeps();
    Reply reply = timed_run(placed);
    if (reply.outcome != Outcome::ok) return reply;
    // A run that never slept was off the processor only while other programs had it, which is not its time.
    if (sleeps() == sleeps_before && reply.cpu_ns > 0)
      reply.device_ns = std::min(reply.device_ns, reply.cpu_ns);
    if (reply.device_ns < fastest.device_ns) fastest = reply;
  }
  return fastest;
}

Reply Host::coverage() {
  writable_.prepare(coverage_counters);
  take_coverage({reinterpret_cast<uint8_t*>(writable_.data().get()), coverage_counters});
  return {};
}

Reply Host::release(size_t kept_bytes) {
  read_only_.shrink(kept_bytes);
  writable_.shrink(kept_bytes);
  malloc_trim(0);
  return {};
}

OpsmithTensors Host::tensors() const {
  return {inputs_.tensors.data(), inputs_.tensors.size(), outputs_.tensors.data(), outputs_.tensors.size()};
}

}  // namespace opsmith::worker
