#include "worker/python.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "worker/places.h"

namespace opsmith::worker {

std::filesystem::path environment_of(const std::string& backend) {
  return user_cache() / "backends" / backend;
}

Reply become_python(const Request& request, Pipes pipes) {
  const std::string& adapter = request.adapter;
  const bool is_ours = request.python.empty();
  const std::string python = is_ours ? (environment_of(adapter) / "bin/python").string() : request.python;
  for (const int fd : {pipes.requests, pipes.replies, arena_descriptor}) fcntl(fd, F_SETFD, 0);
  execlp(python.c_str(), python.c_str(), "-u", locate("lib/opsmith/host.py").c_str(), adapter.c_str(),
         locate("lib/libopsmith_python.so").c_str(), std::to_string(pipes.requests).c_str(),
         std::to_string(pipes.replies).c_str(), nullptr);
  return {.outcome = Outcome::error,
          .message = is_ours && errno == ENOENT
                         ? "it is not installed; run `opsmith backends install " + adapter +
                               "`, or name your own build with " + adapter + ":python=EXE"
                         : "cannot run " + python + ": " + std::strerror(errno)};
}

}  // namespace opsmith::worker
