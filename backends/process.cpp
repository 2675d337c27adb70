#include "backends/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <sstream>

namespace opsmith {
namespace {

using worker::checked;
using worker::Descriptor;
using Failure = BackendFailure::Kind;

constexpr std::chrono::milliseconds look_interval{10};
constexpr size_t log_tail_bytes = 600;

/// A copy that cannot be mistaken for one of the descriptors that the worker is given.
Descriptor out_of_the_way(int fd) {
  return Descriptor(checked(fcntl(fd, F_DUPFD_CLOEXEC, worker::arena_descriptor + 1), "too many open files"));
}

/// Runs `program` with `descriptors` as its 0, 1, 2 and 3.
pid_t spawn(const std::filesystem::path& program, const std::array<int, 4>& descriptors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int target = 0; const int fd : descriptors) posix_spawn_file_actions_adddup2(&actions, fd, target++);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);

  std::string path = program;
  const std::array<char*, 2> arguments{path.data(), nullptr};
  pid_t pid = -1;
  const int error = posix_spawn(&pid, path.c_str(), &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + path);
  return pid;
}

std::string signal_name(int signal) {
  static const std::map<int, std::string_view> names = {
      {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
      {SIGILL, "SIGILL"},   {SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"},
      {SIGSYS, "SIGSYS"},   {SIGTERM, "SIGTERM"}, {SIGTRAP, "SIGTRAP"}};
  const auto found = names.find(signal);
  return fmt::format("{} ({})", found != names.end() ? found->second : "a signal", strsignal(signal));
}

std::string cause_of_death(int status) {
  if (WIFSIGNALED(status)) return "the worker was killed by " + signal_name(WTERMSIG(status));
  return fmt::format("the worker exited with status {}", WEXITSTATUS(status));
}

/// From /proc/PID/statm, whose `shared` is the resident pages of files and of shared memory.
int64_t read_private_bytes(int statm) {
  std::array<char, 128> text{};
  if (pread(statm, text.data(), text.size() - 1, 0) <= 0) return 0;
  int64_t mapped = 0;
  int64_t resident = 0;
  int64_t shared = 0;
  std::istringstream(text.data()) >> mapped >> resident >> shared;
  return (resident - shared) * sysconf(_SC_PAGESIZE);
}

}  // namespace

WorkerProcess::Pipe::Pipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
  read = out_of_the_way(Descriptor(ends[0]).get());
  write = out_of_the_way(Descriptor(ends[1]).get());
}

WorkerProcess::WorkerProcess(const std::filesystem::path& program, int arena)
    : channel_(replies_.read.get(), requests_.write.get(),
               [this](int fd, short events) { wait(fd, events); }) {
  for (const Descriptor* ours : {&requests_.write, &replies_.read, &log_.read}) {
    checked(fcntl(ours->get(), F_SETFL, O_NONBLOCK), "fcntl");
  }
  pid_ = spawn(program,
               {requests_.read.get(), replies_.write.get(), log_.write.get(), out_of_the_way(arena).get()});
  // The worker's end of `requests_` stays open here too, so writing to a dead worker raises no SIGPIPE.
  replies_.write = {};
  log_.write = {};
  memory_figures_ = Descriptor(open(fmt::format("/proc/{}/statm", pid_).c_str(), O_RDONLY | O_CLOEXEC));
}

WorkerProcess::~WorkerProcess() {
  try {
    // A plug-in gets a moment to tidy up. No reply comes: the pipe closes.
    if (alive()) ask({.command = worker::Command::stop}, {}, {.timeout = Seconds(2)});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
  kill();
}

worker::Reply WorkerProcess::ask(const worker::Request& request, std::string_view payload,
                                 const Limits& limits) {
  limits_ = limits;
  asked_ = Clock::now();
  log_tail_.clear();
  try {
    channel_.send(request, payload);
    return channel_.receive_reply();
  } catch (const worker::ChannelBroken&) {
    const std::string cause = cause_of_death(kill());
    throw BackendFailure(Failure::crash, cause + last_words());
  }
}

bool WorkerProcess::alive() const {
  siginfo_t info{};
  return pid_ > 0 && waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0;
}

int WorkerProcess::kill() {
  int status = 0;
  if (pid_ <= 0) return status;
  // A process that is already dying keeps its own status.
  ::kill(-pid_, SIGKILL);
  ::kill(pid_, SIGKILL);
  while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) continue;
  pid_ = -1;
  return status;
}

void WorkerProcess::wait(int fd, short events) {
  for (;;) {
    std::array<pollfd, 2> watched{{{fd, events}, {log_.read.get(), POLLIN}}};
    poll(watched.data(), watched.size(), look_interval.count());
    if (watched[1].revents != 0) read_log();
    const bool ready = watched[0].revents != 0;
    if (const auto now = Clock::now(); now - looked_ >= look_interval) {
      looked_ = now;
      private_bytes_ = read_private_bytes(memory_figures_.get());
      if (!ready) enforce_limits();
    }
    if (ready) return;
  }
}

void WorkerProcess::enforce_limits() {
  if (limits_.memory_bytes > 0 && private_bytes_ > limits_.memory_bytes) {
    kill();
    throw BackendFailure(Failure::crash, fmt::format("the worker outgrew its memory cap of {} MiB{}",
                                                     limits_.memory_bytes >> 20, last_words()));
  }
  // An answer may have come since the last poll, from a worker that then died or while we were suspended.
  const bool dead = !alive();
  const bool late = Clock::now() - asked_ > limits_.timeout;
  if (!dead && !late) return;
  if (pollfd answer{replies_.read.get(), POLLIN}; poll(&answer, 1, 0) > 0 && (answer.revents & POLLIN) != 0)
    return;
  if (dead) throw worker::ChannelBroken("the worker is gone");
  kill();
  throw BackendFailure(Failure::timeout,
                       fmt::format("no answer within {:g} s{}", limits_.timeout.count(), last_words()));
}

void WorkerProcess::read_log() {
  // As much as a pipe holds.
  std::array<char, 65536> chunk;
  const ssize_t count = read(log_.read.get(), chunk.data(), chunk.size());
  if (count == 0) log_.read = {};
  if (count <= 0) return;
  log_tail_.append(chunk.data(), count);
  log_tail_.erase(0, log_tail_.size() - std::min(log_tail_.size(), log_tail_bytes));
}

std::string WorkerProcess::last_words() {
  read_log();
  // One line of plain ASCII, whatever was printed.
  std::ranges::replace_if(log_tail_, [](unsigned char byte) { return byte < ' ' || byte > '~'; }, ' ');
  log_tail_.erase(log_tail_.find_last_not_of(' ') + 1);
  return log_tail_.empty() ? "" : "; it last printed: " + log_tail_;
}

}  // namespace opsmith
