#include "worker/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <map>
#include <sstream>

namespace opsmith::worker {
namespace {

/// A limit was passed.
struct Overrun : std::runtime_error {
  Overrun(Outcome what, const std::string& message) : std::runtime_error(message), outcome(what) {}
  Outcome outcome;
};

constexpr std::chrono::milliseconds look_interval{10};
constexpr size_t log_tail_bytes = 600;

/// A copy that cannot be mistaken for one of the descriptors that the worker is given.
Descriptor out_of_the_way(int fd) {
  return Descriptor(checked(fcntl(fd, F_DUPFD_CLOEXEC, arena_descriptor + 1), "too many open files"));
}

std::string signal_name(int signal) {
  static const std::map<int, std::string_view> names = {
      {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},   {SIGFPE, "SIGFPE"},
      {SIGILL, "SIGILL"},   {SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"},
      {SIGSYS, "SIGSYS"},   {SIGTERM, "SIGTERM"}, {SIGTRAP, "SIGTRAP"}};
  const auto found = names.find(signal);
  return std::string(found != names.end() ? found->second : "a signal") + " (" + strsignal(signal) + ")";
}

std::string cause_of_death(int status) {
  if (WIFSIGNALED(status)) return "the worker was killed by " + signal_name(WTERMSIG(status));
  return "the worker exited with status " + std::to_string(WEXITSTATUS(status));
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

pid_t spawn(std::vector<std::string> words, const WorkerProcess::Descriptors& descriptors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int target = 0; const int fd : descriptors) posix_spawn_file_actions_adddup2(&actions, fd, target++);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);

  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });
  pid_t pid = -1;
  const int error = posix_spawn(&pid, arguments[0], &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start " + words[0]);
  return pid;
}

WorkerProcess::Pipe::Pipe() {
  std::array<int, 2> ends{};
  checked(pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
  read = out_of_the_way(Descriptor(ends[0]).get());
  write = out_of_the_way(Descriptor(ends[1]).get());
}

WorkerProcess::WorkerProcess(const std::function<pid_t(const Descriptors&)>& launch, int arena, int lifeline)
    : channel_(replies_.read.get(), requests_.write.get(),
               [this](int fd, short events) { wait(fd, events); }),
      lifeline_(lifeline) {
  for (const Descriptor* ours : {&requests_.write, &replies_.read, &log_.read}) {
    checked(fcntl(ours->get(), F_SETFL, O_NONBLOCK), "fcntl");
  }
  pid_ = launch({requests_.read.get(), replies_.write.get(), log_.write.get(), out_of_the_way(arena).get()});
  // The worker's end of `requests_` stays open here too, so writing to a dead worker raises no SIGPIPE.
  replies_.write = {};
  log_.write = {};
  memory_figures_ =
      Descriptor(open(("/proc/" + std::to_string(pid_) + "/statm").c_str(), O_RDONLY | O_CLOEXEC));
}

WorkerProcess::~WorkerProcess() {
  // A plug-in gets a moment to tidy up. No reply comes but from a relay: the pipe closes.
  constexpr int64_t moment_ns = 2'000'000'000;
  try {
    if (alive()) ask({.command = Command::stop, .timeout_ns = moment_ns}, {});
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
  kill();
}

Reply WorkerProcess::ask(const Request& request, std::string_view payload, std::span<std::byte> fetched,
                         std::optional<int64_t> patience_ns) {
  timeout_ = std::chrono::nanoseconds(patience_ns.value_or(request.timeout_ns));
  memory_bytes_ = patience_ns ? 0 : request.memory_bytes;
  asked_ = Clock::now();
  log_tail_.clear();
  try {
    channel_.send(request, payload);
    Reply reply = channel_.receive_reply(fetched);
    if (!patience_ns) reply.private_bytes = private_bytes_;
    return reply;
  } catch (const Nonsense&) {
    kill();
    return {.outcome = Outcome::crash, .message = "what the worker sent is no reply" + last_words()};
  } catch (const ChannelBroken&) {
    kill();
    return {.outcome = Outcome::crash, .message = cause_of_death(status_) + last_words()};
  } catch (const Overrun& overrun) {
    kill();
    return {.outcome = overrun.outcome, .message = overrun.what() + last_words()};
  }
}

bool WorkerProcess::was_told_to_end() const {
  const int signal = WIFSIGNALED(status_) ? WTERMSIG(status_) : 0;
  return signal == SIGKILL || signal == SIGTERM || signal == SIGHUP;
}

bool WorkerProcess::alive() const {
  siginfo_t info{};
  return pid_ > 0 && waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) == 0 && info.si_pid == 0;
}

void WorkerProcess::kill() {
  if (pid_ <= 0) return;
  // A process that is already dying keeps its own status.
  ::kill(-pid_, SIGKILL);
  ::kill(pid_, SIGKILL);
  while (waitpid(pid_, &status_, 0) < 0 && errno == EINTR) continue;
  pid_ = -1;
}

void WorkerProcess::wait(int fd, short events) {
  for (;;) {
    std::array<pollfd, 3> watched{{{fd, events}, {log_.read.get(), POLLIN}, {lifeline_, POLLRDHUP}}};
    poll(watched.data(), watched.size(), look_interval.count());
    if (watched[2].revents != 0) throw std::runtime_error("opsmith has gone");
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
  if (memory_bytes_ > 0 && private_bytes_ > memory_bytes_) {
    throw Overrun(Outcome::crash,
                  "the worker outgrew its memory cap of " + std::to_string(memory_bytes_ >> 20) + " MiB");
  }
  // An answer may have come since the last poll, from a worker that then died or while we were suspended.
  const bool dead = !alive();
  const bool late = Clock::now() - asked_ > timeout_;
  if (!dead && !late) return;
  if (pollfd answer{replies_.read.get(), POLLIN}; poll(&answer, 1, 0) > 0 && (answer.revents & POLLIN) != 0)
    return;
  if (dead) throw ChannelBroken("the worker is gone");
  std::ostringstream message;
  message << "no answer within " << std::chrono::duration<double>(timeout_).count() << " s";
  throw Overrun(Outcome::timeout, message.str());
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

}  // namespace opsmith::worker
