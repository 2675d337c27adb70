#include "worker/relay.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <thread>

#include "worker/arena_view.h"
#include "worker/process.h"

namespace opsmith::worker {
namespace {

/// A copy of this process rather than a new one, since an emulator may be unable to start another program.
/// The relay has no other thread, which would break the copy under QEMU.
pid_t fork_worker(const WorkerProcess::Descriptors& descriptors) {
  const pid_t pid = checked(fork(), "cannot start a worker");
  if (pid > 0) return pid;
  setsid();
  for (int target = 0; const int fd : descriptors) dup2(fd, target++);
  constexpr int most_descriptors = 256;
  for (int fd = arena_descriptor + 1; fd < most_descriptors; ++fd) close(fd);
  _exit(serve(take_standard_pipes()));
}

class Relay {
 public:
  explicit Relay(int requests) : requests_(requests) {}

  /// The request's payload comes in `payload`, and the reply's leaves in it.
  Reply pass_on(const Request& request, std::string& payload) {
    if (request.command == Command::stop) {
      worker_.reset();
      return {};
    }
    if (!worker_) worker_.emplace(fork_worker, arena_file_.get(), requests_);
    const bool has_tensors = request.fetch_end > 0;
    if (has_tensors) {
      arena_.prepare(std::max(payload.size(), request.fetch_end));
      std::memcpy(arena_.data().get(), payload.data(), payload.size());
      payload.clear();
    }
    if (request.command == Command::release) arena_.shrink(request.kept_bytes);
    Reply reply = worker_->ask(request, payload);
    payload.clear();
    if (has_tensors && reply.outcome == Outcome::ok) {
      payload.assign(reinterpret_cast<const char*>(arena_.data().get()) + request.fetch_begin,
                     request.fetch_end - request.fetch_begin);
    }
    // A machine that is shutting down ends its processes one by one. Then our turn comes before we answer.
    if (reply.outcome == Outcome::crash && worker_->was_told_to_end())
      std::this_thread::sleep_for(std::chrono::seconds(1));
    return reply;
  }

 private:
  int requests_;
  Descriptor arena_file_{checked(memfd_create("opsmith-tensors", MFD_CLOEXEC), "memfd_create")};
  ArenaView arena_{arena_file_.get(), ArenaView::Access::own};
  std::optional<WorkerProcess> worker_;
};

}  // namespace

int relay(Pipes pipes) {
  Channel channel(pipes.requests, pipes.replies);
  Relay relay(pipes.requests);
  for (;;) {
    std::string payload;
    const Request request = channel.receive_request(payload);
    const Reply reply = relay.pass_on(request, payload);
    channel.send(reply, payload);
  }
}

}  // namespace opsmith::worker
