#include "backends/supervisor.h"

#include <sys/mman.h>

#include <algorithm>
#include <array>

#include "graph/errors.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;
using worker::Command;
using worker::Outcome;
using Failure = BackendFailure::Kind;

constexpr size_t alignment = 64;
constexpr Limits start_limits{.timeout = Seconds(120)};

/// Repeated, each is a large finite number in every float type and is neither false nor true. Runs take them
/// in turn, with no nibble in common, so that an unwritten element cannot be right twice by luck.
constexpr std::array<uint8_t, 2> poisons{0x7a, 0xe5};

std::optional<worker::Request> python_request(const BackendSpec& spec) {
  if (!kind_named(spec.name).is_python()) return std::nullopt;
  return worker::Request{.command = Command::python, .adapter = spec.name, .python = spec.option("python")};
}

worker::Request start_request(const BackendSpec& spec) {
  worker::Request request{.command = Command::start,
                          .library = fmt::format("libopsmith_{}.so", spec.name),
                          .options = spec.plugin_options()};
  if (const auto lib = request.options.find("lib"); lib != request.options.end()) {
    // A bare file name means the file here, not one on the loader's path.
    lib->second = spec.via.empty() ? fs::absolute(lib->second) : "." / fs::path(lib->second);
    if (spec.name == "plugin") request.library = request.options.extract(lib).mapped();
  }
  return request;
}

/// Lays tensors out from `end` on, each between two guards, and moves `end` past them.
std::vector<worker::Slot> lay_out(std::vector<Submission::Port> ports, size_t& end) {
  std::vector<worker::Slot> slots;
  slots.reserve(ports.size());
  for (auto& [name, type] : ports) {
    const size_t offset = (end + worker::guard_bytes + alignment - 1) / alignment * alignment;
    end = offset + type.byte_count() + worker::guard_bytes;
    slots.push_back({std::move(name), std::to_underlying(type.dtype), std::move(type.shape), offset});
  }
  return slots;
}

std::string describe_write(const std::vector<worker::Slot>& inputs, size_t offset) {
  const auto next = std::ranges::upper_bound(inputs, offset + worker::guard_bytes, {}, &worker::Slot::offset);
  if (next == inputs.begin()) return "wrote outside its outputs";
  const worker::Slot& input = *std::prev(next);
  return fmt::format("wrote to input '{}', at byte {}", input.name,
                     static_cast<int64_t>(offset - input.offset));
}

}  // namespace

Supervisor::Supervisor(const BackendSpec& spec, size_t device)
    : name_(spec.text()),
      python_(python_request(spec)),
      start_(start_request(spec)),
      is_timed_(spec.option("timed") == "yes"),
      arena_file_(memfd_create("opsmith-tensors", MFD_CLOEXEC)),
      arena_(arena_file_.get(), worker::ArenaView::Access::own),
      link_(spec.via.empty() ? "" : spec.via.at(device), arena_file_.get()) {
  start();
}

void Supervisor::start() try {
  link_.drop_worker();
  worker::Reply reply = python_ ? link_.ask(*python_, {}, start_limits) : worker::Reply{};
  if (reply.outcome == Outcome::ok) reply = link_.ask(start_, {}, start_limits);
  if (reply.outcome != Outcome::ok) throw std::runtime_error(reply.message);
  info_ = {.version = reply.version,
           .format = &format_named(reply.format),
           .finite_only = reply.finite_only,
           .narrow_integers = reply.narrow_integers,
           .is_timed = is_timed_ && !reply.is_untimed,
           .declares_support = reply.declares_support,
           .passes = reply.passes,
           .machine = reply.machine};
  is_instrumented_ = reply.is_instrumented;
} catch (const DeviceLost&) {
  throw;
} catch (const std::runtime_error& error) {
  link_.drop_worker();
  fail<BackendUnavailable>("backend {} will not start: {}", name_, error.what());
}

Timing Supervisor::ask_with_arena(worker::Request request, size_t begin, size_t end, const Limits& limits) {
  if (!link_.is_remote()) return ask(request, {}, limits);
  request.fetch_begin = begin;
  request.fetch_end = end;
  const std::span arena(arena_.data().get(), end);
  return ask(request, {reinterpret_cast<const char*>(arena.data()), begin}, limits, arena.subspan(begin));
}

Timing Supervisor::ask(const worker::Request& request, std::string_view payload, const Limits& limits,
                       std::span<std::byte> fetched) {
  using std::chrono::nanoseconds;
  const worker::Reply reply = link_.ask(request, payload, limits, fetched);
  const Timing timing{nanoseconds(reply.wall_ns), nanoseconds(reply.cpu_ns), nanoseconds(reply.device_ns)};
  spent_ = {spent_.wall + timing.wall, spent_.cpu + timing.cpu, spent_.device + timing.device};
  switch (reply.outcome) {
    case Outcome::ok:
      return timing;
    case Outcome::unsupported:
      throw BackendFailure(Failure::unsupported, reply.message, timing);
    case Outcome::wrong:
      throw BackendFailure(Failure::wrong, reply.message, timing);
    case Outcome::crash:
      throw BackendFailure(Failure::crash, reply.message);
    case Outcome::timeout:
      spent_.wall += limits.timeout;
      throw BackendFailure(Failure::timeout, reply.message);
    case Outcome::wrote_to_input:
      throw BackendFailure(Failure::wrong, describe_write(compile_.inputs, reply.offset));
    default:
      throw BackendFailure(Failure::error, reply.message, timing);
  }
}

Timing Supervisor::compile(Submission program, const Limits& limits) {
  arena_bytes_ = 0;
  compile_ = {.command = Command::compile,
              .folder = program.folder.empty() ? "" : fs::absolute(program.folder),
              .disabled = std::move(program.disabled),
              .asks_only = program.asks_only};
  compile_.inputs = lay_out(std::move(program.inputs), arena_bytes_);
  input_bytes_ = arena_bytes_;
  compile_.outputs = lay_out(std::move(program.outputs), arena_bytes_);
  model_ = std::move(program.bytes);
  limits_ = limits;
  compiled_ = false;
  runs_ = 0;
  tensors_.clear();

  // What earlier cases leaked is not this one's fault.
  const bool bloated = limits.memory_bytes > 0 && link_.private_bytes() > limits.memory_bytes / 2;
  if (!link_.has_worker() || bloated) start();
  const Timing timing = ask(compile_, model_, limits_);
  compiled_ = !compile_.asks_only;
  return timing;
}

void Supervisor::place_tensors() {
  if (!tensors_.empty()) return;
  arena_.prepare(arena_bytes_);
  for (const auto* slots : {&compile_.inputs, &compile_.outputs}) {
    for (const worker::Slot& slot : *slots) {
      tensors_.emplace_back(TensorType{static_cast<DType>(slot.type), slot.shape},
                            std::shared_ptr<std::byte>(arena_.data(), arena_.data().get() + slot.offset));
    }
  }
}

std::span<const Tensor> Supervisor::inputs() {
  place_tensors();
  return std::span(tensors_).first(compile_.inputs.size());
}

std::span<const Tensor> Supervisor::outputs() {
  place_tensors();
  return std::span(tensors_).subspan(compile_.inputs.size());
}

void Supervisor::prepare_to_run() {
  if (!compiled_) throw std::logic_error("no model is compiled");
  place_tensors();
  if (link_.has_worker()) return;
  start();
  compiled_ = false;
  ask(compile_, model_, limits_);
  compiled_ = true;
}

Timing Supervisor::run() {
  prepare_to_run();
  ++runs_;
  return ask_with_arena({.command = Command::run, .poison = std::to_integer<uint8_t>(poison())}, input_bytes_,
                        arena_bytes_, limits_);
}

std::byte Supervisor::poison() const { return std::byte{poisons[(runs_ + 1) % poisons.size()]}; }

Seconds Supervisor::time(Seconds budget) {
  prepare_to_run();
  const int64_t budget_ns = std::chrono::duration_cast<std::chrono::nanoseconds>(budget).count();
  const Limits limits{budget + (2 * limits_.timeout), limits_.memory_bytes};
  return ask_with_arena({.command = Command::time, .budget_ns = budget_ns}, input_bytes_, arena_bytes_,
                        limits)
      .device;
}

Seconds Supervisor::calibrate(worker::Probe probe) {
  if (!link_.has_worker()) {
    compiled_ = false;
    start();
  }
  return ask({.command = Command::calibrate, .probe = probe}, {}, start_limits).wall;
}

std::span<const std::byte> Supervisor::take_coverage() try {
  if (!is_instrumented_ || !link_.has_worker()) return {};
  tensors_.clear();
  arena_.prepare(worker::coverage_counters);
  ask_with_arena({.command = Command::coverage}, 0, worker::coverage_counters, start_limits);
  return {arena_.data().get(), worker::coverage_counters};
} catch (const BackendFailure&) {
  return {};  // The case has had its verdict, and the counters died with the worker.
}

void Supervisor::release_memory(int64_t reserve_bytes) {
  tensors_.clear();
  const auto reserve = static_cast<size_t>(reserve_bytes);
  if (arena_.prepared() <= reserve) return;
  arena_.shrink(reserve);
  try {
    if (link_.has_worker()) ask({.command = Command::release, .kept_bytes = reserve}, {}, start_limits);
  } catch (const BackendFailure&) {
    // The case has had its verdict, and a dead worker holds no memory.
    link_.drop_worker();
  }
}

}  // namespace opsmith
