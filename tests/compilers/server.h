#pragma once

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <string>
#include <thread>

#include "worker/process.h"

namespace opsmith {

inline sockaddr_in loopback(uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

inline uint16_t free_port() {
  const worker::Descriptor socket(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_in address = loopback(0);
  socklen_t size = sizeof address;
  worker::checked(bind(socket.get(), reinterpret_cast<sockaddr*>(&address), size), "bind");
  worker::checked(getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size), "getsockname");
  return ntohs(address.sin_port);
}

/// Waits up to two minutes for something to come true.
inline bool eventually(const auto& holds) {
  for (int tries = 0; tries < 2400; ++tries) {
    if (holds()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return false;
}

/// A shell command that listens on loopback for as long as this lives.
class Server {
 public:
  Server(const std::string& command, uint16_t port) {
    const worker::Descriptor null(open("/dev/null", O_RDWR | O_CLOEXEC));
    pid_ = worker::spawn({"/bin/sh", "-c", "exec " + command},
                         {null.get(), null.get(), STDERR_FILENO, null.get()});
    const bool listens = eventually([port] {
      const worker::Descriptor socket(::socket(AF_INET, SOCK_STREAM, 0));
      const sockaddr_in address = loopback(port);
      return connect(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
    });
    if (!listens) throw std::runtime_error("it never listened: " + command);
  }
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;
  ~Server() {
    kill(-pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  /// Of its process group too.
  pid_t pid() const { return pid_; }

 private:
  pid_t pid_ = -1;
};

}  // namespace opsmith
