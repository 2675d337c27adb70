#pragma once

#include <sys/types.h>

#include <array>
#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "worker/posix.h"
#include "worker/protocol.h"

namespace opsmith::worker {

/// One life of a worker, in a session of its own so that the terminal's Ctrl-C does not reach it.
class WorkerProcess {
 public:
  /// What become the worker's 0, 1, 2 and 3.
  using Descriptors = std::array<int, 4>;

  /// Throws std::system_error. If the other end of `lifeline` closes, so does any wait for the worker.
  WorkerProcess(const std::function<pid_t(const Descriptors&)>& launch, int arena, int lifeline = -1);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  /// Keeps the request's limits: the outcome may be `crash` or `timeout`, and then the process is gone. If it
  /// only leads to a relay, which keeps those, `patience_ns` is its one limit.
  Reply ask(const Request& request, std::string_view payload, std::span<std::byte> fetched = {},
            std::optional<int64_t> patience_ns = {});

  bool alive() const;
  /// Whether it died of a signal that is sent from outside, and that no fault raises.
  bool was_told_to_end() const;

 private:
  using Clock = std::chrono::steady_clock;

  struct Pipe {
    Pipe();
    Descriptor read;
    Descriptor write;
  };

  /// Ends the process and all that it started.
  void kill();
  void wait(int fd, short events);
  void enforce_limits();
  void read_log();
  std::string last_words();

  Pipe requests_;
  Pipe replies_;
  Pipe log_;
  Channel channel_;
  int lifeline_;
  pid_t pid_ = -1;
  Descriptor memory_figures_;

  int status_ = 0;

  std::chrono::nanoseconds timeout_{};
  int64_t memory_bytes_ = 0;
  Clock::time_point asked_;
  Clock::time_point looked_;
  int64_t private_bytes_ = 0;
  std::string log_tail_;
};

/// Launches a program.
pid_t spawn(std::vector<std::string> words, const WorkerProcess::Descriptors& descriptors);

}  // namespace opsmith::worker
