#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "backends/backend.h"
#include "backends/link.h"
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
  bool asks_only = false;
};

/// Keeps a worker alive around one plug-in, and owns the memory that they share. It is a Backend, whose
/// comments apply, but for knowing nothing of graphs.
class Supervisor {
 public:
  explicit Supervisor(const BackendSpec& spec, size_t device = 0);

  const BackendInfo& info() const { return info_; }
  /// Whether the plug-in can read a model's external data from our files.
  bool sees_folders() const { return !link_.is_remote() && !python_; }

  Timing compile(Submission program, const Limits& limits);
  std::span<const Tensor> inputs();
  std::span<const Tensor> outputs();
  Timing run();
  std::byte poison() const;
  Seconds time(Seconds budget);
  Seconds calibrate(worker::Probe probe);
  const Timing& spent() const { return spent_; }
  std::span<const std::byte> take_coverage();
  /// A compiler in Python takes seconds to start, which would be most of a run that finds many faults.
  void renew() {
    if (!python_) link_.drop_worker();
  }
  void release_memory(int64_t reserve_bytes);

 private:
  void start();
  void place_tensors();
  void prepare_to_run();
  Timing ask(const worker::Request& request, std::string_view payload, const Limits& limits,
             std::span<std::byte> fetched = {});
  /// For a request that reads the arena up to `begin` and writes it from there to `end`.
  Timing ask_with_arena(worker::Request request, size_t begin, size_t end, const Limits& limits);

  std::string name_;
  std::optional<worker::Request> python_;
  worker::Request start_;
  bool is_timed_;
  BackendInfo info_;
  bool is_instrumented_ = false;

  worker::Descriptor arena_file_;
  worker::ArenaView arena_;
  Link link_;

  // The current case. Its request is kept for a worker that takes over from a dead one.
  worker::Request compile_;
  std::string model_;
  Limits limits_;
  Timing spent_;
  bool compiled_ = false;
  int runs_ = 0;
  size_t input_bytes_ = 0;
  size_t arena_bytes_ = 0;
  std::vector<Tensor> tensors_;  ///< Inputs, then outputs; empty until they are asked for.
};

}  // namespace opsmith
