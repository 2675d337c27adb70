#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "backends/process.h"
#include "worker/arena_view.h"

namespace opsmith {

/// A model in the format that a plug-in takes.
struct Submission {
  struct Port {
    std::string name;
    TensorType type;
  };
  std::string bytes;
  std::filesystem::path folder;
  Strings disabled;  ///< Passes.
  std::vector<Port> inputs;
  std::vector<Port> outputs;
};

/// Keeps a worker alive around one plug-in, and owns the memory that they share. It is a Backend, whose
/// comments apply, but for knowing nothing of graphs.
class Supervisor {
 public:
  explicit Supervisor(const BackendSpec& spec);

  const BackendInfo& info() const { return info_; }
  /// `onnx` or `composite`.
  const std::string& format() const { return format_; }

  Timing compile(Submission program, const Limits& limits);
  std::span<const Tensor> inputs();
  std::span<const Tensor> outputs();
  Timing run();
  std::byte poison() const;
  Seconds time(Seconds budget);
  Seconds calibrate(worker::Probe probe);
  std::span<const std::byte> take_coverage();
  void renew() { process_.reset(); }
  void release_memory(int64_t reserve_bytes);

 private:
  void start();
  void place_tensors();
  void prepare_to_run();
  Timing ask(const worker::Request& request, std::string_view payload, const Limits& limits);

  std::string name_;
  worker::Request start_;
  BackendInfo info_;
  std::string format_;
  bool is_instrumented_ = false;

  worker::Descriptor arena_file_;
  worker::ArenaView arena_;
  std::optional<WorkerProcess> process_;

  // The current case. Its request is kept for a worker that takes over from a dead one.
  worker::Request compile_;
  std::string model_;
  Limits limits_;
  bool compiled_ = false;
  int runs_ = 0;
  size_t arena_bytes_ = 0;
  std::vector<Tensor> tensors_;  ///< Inputs, then outputs; empty until they are asked for.
};

}  // namespace opsmith
