#include "cli/reported.h"

#include <csignal>
#include <cstdlib>
#include <future>

#include "report/log.h"
#include "report/terminal.h"
#include "report/text.h"
#include "triage/triage.h"

namespace opsmith {
namespace {

using namespace std::chrono_literals;

// A signal handler can reach nothing else.
std::atomic<bool> interrupted = false;
std::atomic<int> received_signal = 0;

void note_signal(int number) {
  received_signal = number;
  interrupted = true;
}

/// Shows progress until the work is done. A hung compiler or a huge case does not hold up an interruption.
void watch(const std::future<std::string>& work, const Report& report) {
  constexpr auto frame = 100ms;
  constexpr auto grace = 1s;
  ProgressLine line;
  while (!interrupted && work.wait_for(frame) != std::future_status::ready) line.show(report.progress());
  work.wait_for(grace);
}

int conclude(Report& report, const std::string& stopped_by, const std::string& own_text = {}) {
  const Summary summary = report.finish(stopped_by);
  print(closing_text(summary, own_text));
  return summary.exit_status();
}

/// Dies of the signal, which tells a shell to stop its script too. Workers die with their parent.
[[noreturn]] void end_interrupted(Report& report) {
  try {
    conclude(report, received_signal == SIGINT ? "interrupted" : "terminated");
  } catch (const std::exception& error) {
    log_error(error.what());
  }
  constexpr int signalled = 128;
  (void)std::signal(received_signal, SIG_DFL);
  (void)std::raise(received_signal);
  std::_Exit(signalled + received_signal);  // A container's first process outlives its own signals.
}

int report_on(const std::string& command, const Settings& settings, std::optional<uint64_t> planned,
              const Work& work, bool can_resume) {
  const std::optional<Checkpoint> resumed = settings.checkpoint();
  RunOptions options = settings.run;
  options.stop = &interrupted;
  Triage triage;
  if (!options.triage) options.triage = std::bind_front(&Triage::examine, &triage);
  std::optional<std::vector<KnownIssue>> known = settings.known;
  if (known)
    std::erase_if(*known, [backend = known_backend(options.backend)](const KnownIssue& issue) {
      return issue.backend != backend;
    });
  for (const int number : {SIGINT, SIGTERM}) (void)std::signal(number, note_signal);

  Report report({.command = command,
                 .options = options,
                 .seed = settings.seed.value_or(0),
                 .shard = settings.shard,
                 .plan = settings.plan,
                 .planned = planned,
                 .logs_a_sample = command == "fuzz",
                 .can_resume = can_resume,
                 .known = std::move(known)},
                settings.out, resumed ? &*resumed : nullptr);
  if (resumed) {
    log_info(fmt::format("going on after {}", counted(resumed->so_far.tally.cases, "case")));
    options.finished = resumed->finished;
    if (options.duration) *options.duration -= Seconds(resumed->so_far.seconds);
  }
  std::future<std::string> running = std::async(std::launch::async, [&] {
    report.retry_known_issues();
    return work(options, report);
  });
  watch(running, report);
  if (interrupted) end_interrupted(report);

  std::string own_text;
  std::string stopped_by;
  try {
    own_text = running.get();
  } catch (const std::exception& error) {
    stopped_by = error.what();
    log_error(stopped_by);
  }
  return conclude(report, stopped_by, own_text);
}

}  // namespace

int run_reported(const std::string& command, const Settings& settings, std::optional<uint64_t> planned,
                 const Work& work) {
  return report_on(command, settings, planned, work, /*can_resume=*/false);
}

int run_reported(const std::string& command, const Settings& settings, const CaseSource& cases) {
  const auto work = [&](const RunOptions& options, Report& report) {
    run_cases(cases, options, report);
    return std::string();
  };
  return report_on(command, settings, cases.count, work, /*can_resume=*/true);
}

}  // namespace opsmith
