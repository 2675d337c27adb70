#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>

#include "backends/backend.h"
#include "worker/posix.h"
#include "worker/protocol.h"

namespace opsmith {

/// One life of a worker, in a process group of its own so that the terminal's Ctrl-C does not reach it.
class WorkerProcess {
 public:
  /// Throws std::system_error.
  WorkerProcess(const std::filesystem::path& program, int arena);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  /// Throws a BackendFailure, `crash` or `timeout`, after which the process is gone.
  worker::Reply ask(const worker::Request& request, std::string_view payload, const Limits& limits);

  bool alive() const;
  /// Memory of its own when last looked at: the arena and the code of its libraries do not count.
  int64_t private_bytes() const { return private_bytes_; }
  /// Ends the process and all that it started, and gives its wait status.
  int kill();

 private:
  using Clock = std::chrono::steady_clock;

  struct Pipe {
    Pipe();
    worker::Descriptor read;
    worker::Descriptor write;
  };

  void wait(int fd, short events);
  void enforce_limits();
  void read_log();
  std::string last_words();

  Pipe requests_;
  Pipe replies_;
  Pipe log_;
  worker::Channel channel_;
  pid_t pid_ = -1;
  worker::Descriptor memory_figures_;

  Limits limits_;
  Clock::time_point asked_;
  Clock::time_point looked_;
  int64_t private_bytes_ = 0;
  std::string log_tail_;
};

}  // namespace opsmith
