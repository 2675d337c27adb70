#include "worker/serve.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <fstream>
#include <thread>

#include "worker/host.h"
#include "worker/posix.h"
#include "worker/python.h"

namespace opsmith::worker {
namespace {

/// What the signal handler needs.
struct {
  const Host* host = nullptr;
  int replies = -1;
  struct sigaction previous{};
} fault;

/// Inputs are mapped read-only, so a write to one arrives here.
void on_segmentation_fault(int signal, siginfo_t* info, void* /*context*/) {
  if (const auto offset = fault.host->input_offset(info->si_addr); offset && info->si_code == SEGV_ACCERR) {
    Channel::send_wrote_to_input(fault.replies, *offset);
    _exit(1);
  }
  sigaction(signal, &fault.previous, nullptr);
  // A real fault comes again on return; a signal that was merely sent does not.
  if (info->si_code <= 0) raise(signal);
}

void report_writes_to_inputs(const Host& host, int replies) {
  fault.host = &host;
  fault.replies = replies;
  struct sigaction action{};
  action.sa_sigaction = on_segmentation_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  checked(sigaction(SIGSEGV, &action, &fault.previous), "sigaction");
}

/// The pipe closes when the supervisor dies, however it dies, and this notices even if the plug-in hangs.
/// PR_SET_PDEATHSIG would fire when the thread that started us ends.
void die_with_supervisor(int requests) {
  std::thread([requests] {
    pollfd closed{.fd = requests};
    while (poll(&closed, 1, -1) <= 0) continue;
    // Our process group holds whatever the plug-in has started.
    kill(-getpid(), SIGKILL);
    _exit(1);
  }).detach();
}

void set_memory_policy() {
  const rlimit no_core_files{};
  setrlimit(RLIMIT_CORE, &no_core_files);
  // When the machine runs out of memory, the kernel should end a case and not the run.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  // Left alone, these two follow what was allocated before, and a case's speed would depend on earlier ones.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
}

}  // namespace

Pipes take_standard_pipes() {
  const auto moved = [](int fd) {
    return checked(fcntl(fd, F_DUPFD_CLOEXEC, arena_descriptor + 1), "fcntl");
  };
  const Pipes pipes{moved(STDIN_FILENO), moved(STDOUT_FILENO)};
  dup2(Descriptor(open("/dev/null", O_RDONLY)).get(), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  return pipes;
}

int serve(Pipes pipes, const OpsmithPlugin* adapter) noexcept try {
  for (const int fd : {pipes.requests, pipes.replies, arena_descriptor})
    checked(fcntl(fd, F_SETFD, FD_CLOEXEC), "this program is for opsmith to start");
  setvbuf(stdout, nullptr, _IOLBF, 0);
  set_memory_policy();
  die_with_supervisor(pipes.requests);
  Host host(arena_descriptor, adapter);
  report_writes_to_inputs(host, pipes.replies);

  Channel channel(pipes.requests, pipes.replies);
  if (adapter != nullptr) channel.send(Reply{});  // To the request that made this process Python.
  for (;;) {
    std::string payload;
    const Request request = channel.receive_request(payload);
    if (request.command == Command::stop) return 0;
    channel.send(request.command == Command::python ? become_python(request, pipes)
                                                    : host.serve(request, payload));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "opsmith-worker: %s\n", error.what());
  return 2;
}

}  // namespace opsmith::worker
