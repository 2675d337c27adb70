#include "baselines/screening.h"

#include <map>
#include <mutex>
#include <ranges>

#include "baselines/key.h"
#include "graph/errors.h"

namespace opsmith {
namespace {

class Screening : public Sink {
 public:
  Screening(const CaseSource& cases, const RunOptions& run, Sink& sink) : sink_(sink) {
    const auto make = [&](uint64_t index, Case& subject) {
      cases.make(index, subject);
      std::string digest = graph_digest(subject.model.graph);
      const std::scoped_lock lock(mutex_);
      made_[subject.name] = {.key = {backend_.machine, run.backend->configuration(), std::move(digest)},
                             .version = backend_.version,
                             .index = index};
    };
    run_cases({.count = cases.count, .make = make}, run, *this);
  }

  void started(const BackendInfo& backend) override {
    sink_.started(backend);
    require(!backend.machine.empty(),
            "cannot tell what kind of machine this is: /proc/cpuinfo lists no processor");
    const std::scoped_lock lock(mutex_);
    require(backend_.machine.empty() || backend_.machine == backend.machine,
            "timings need devices of one kind, not {} and {}", backend_.machine, backend.machine);
    backend_ = backend;
  }

  void lost(const DeviceLost& why) override { sink_.lost(why); }

  void add(Result result) override {
    const std::scoped_lock lock(mutex_);
    if (result.verdict == Verdict::pass && !backend_.is_timed) {
      result.verdict = Verdict::inconclusive;
      result.reason = "it is correct, but the backend is declared untimed";
    }
    if (result.verdict != Verdict::pass) return sink_.add(std::move(result));
    made_.at(result.name).results.push_back(std::move(result));
  }

  std::vector<Subject> subjects() const {
    std::vector<Subject> distinct;
    std::map<BaselineKey, size_t> places;
    for (const Subject& made : made_ | std::views::values) {
      if (made.results.empty()) continue;
      if (const auto [place, is_new] = places.emplace(made.key, distinct.size()); is_new) {
        distinct.push_back(made);
      } else {
        distinct[place->second].results.append_range(made.results);
      }
    }
    return distinct;
  }

 private:
  Sink& sink_;
  std::mutex mutex_;
  std::map<std::string, Subject> made_;  ///< By the case's name.
  BackendInfo backend_;
};

}  // namespace

std::vector<Subject> screen(const CaseSource& cases, const RunOptions& run, Sink& sink) {
  return Screening(cases, run, sink).subjects();
}

}  // namespace opsmith
