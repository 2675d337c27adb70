#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "backends/backend.h"
#include "worker/process.h"

namespace opsmith {

/// The way to a worker: a process of ours, or a command that reaches a relay on a device.
class Link {
 public:
  /// `via` is that command, or empty.
  Link(std::string via, int arena) : via_(std::move(via)), arena_(arena) {}

  bool is_remote() const { return !via_.empty(); }
  bool has_worker() const { return has_worker_ && (is_remote() || process_->alive()); }
  /// Memory of the worker's own, at its last reply.
  int64_t private_bytes() const { return private_bytes_; }

  /// Ends the worker. The next request starts another.
  void drop_worker();

  /// A worker's crash or hang is a reply too. `fetched` takes the reply's payload. Throws DeviceLost.
  worker::Reply ask(worker::Request request, std::string_view payload, const Limits& limits,
                    std::span<std::byte> fetched = {});

 private:
  void connect();

  std::string via_;
  int arena_;
  std::optional<worker::WorkerProcess> process_;
  bool has_worker_ = false;
  int64_t private_bytes_ = 0;
};

}  // namespace opsmith
