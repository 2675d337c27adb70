#include "runner/job.h"

#include <algorithm>
#include <new>
#include <utility>

#include "graph/errors.h"
#include "runner/machine.h"

namespace opsmith {
namespace {

Result unjudged(const Case& subject, Verdict verdict, std::string reason) {
  Result result = result_for(subject);
  result.verdict = verdict;
  result.reason = std::move(reason);
  if (subject.model.graph.outputs.empty()) result.description.clear();  // It was never read.
  return result;
}

}  // namespace

Job::Job(const std::optional<BackendSpec>& backend, MemoryBudget& budget, size_t device) : budget_(budget) {
  if (backend) backend_.emplace(*backend, device);
}

Job::~Job() {
  backend_.reset();
  budget_.release(held_bytes_);
}

Result Job::run(const CaseSource& source, uint64_t index, const RunOptions& options) {
  Case subject;
  try {
    source.make(index, subject);
    return judge(subject, options);
  } catch (const BackendUnavailable&) {
    throw;
  } catch (const InvalidInput& error) {
    return unjudged(subject, Verdict::invalid, error.what());
  } catch (const NoReference& error) {
    return unjudged(subject, Verdict::inconclusive, error.what());
  } catch (const std::bad_alloc&) {
    return unjudged(subject, Verdict::inconclusive, "opsmith ran out of memory");
  } catch (const std::exception& error) {
    return unjudged(subject, Verdict::inconclusive, fmt::format("a fault in opsmith: {}", error.what()));
  }
}

void Job::rest() {
  if (backend_) backend_->release_memory();
  arena_bytes_ = 0;
  budget_.release(std::exchange(held_bytes_, 0));
}

Result Job::judge(const Case& subject, const RunOptions& options) {
  const Graph& graph = subject.model.graph;
  if (!options.check.compile_only) {
    if (graph.boundary_bytes() > options.memory()) {
      fail<NoReference>("its inputs and outputs alone take {}, and only {} of memory is available",
                        bytes_text(graph.boundary_bytes()), bytes_text(options.memory()));
    }
    admit(graph);
  }
  if (options.stopped()) fail<NoReference>("the run was stopped");
  if (!backend_) return verify(subject, options.check.profile);
  CheckOptions limited = options.check;
  limited.limits = limits_for(graph, options);
  if (subject.generated && !options.timeout)
    limited.limits.timeout += kind_named(backend_->spec().name).patience - Limits{}.timeout;
  const Timing before = backend_->spent();
  Result result = check(subject, *backend_, limited);
  const bool has_failed = result.verdict == Verdict::unsupported || result.evidence;
  if (options.triage && !options.stopped()) options.triage(result, *backend_, limited);

  // Or the heap would stay as large as the largest case ever made it. Beside such a case, this costs nothing.
  if (result.seconds > 1) trim_heap();
  if (has_failed) {
    const Timing& after = backend_->spent();
    result.failure_seconds =
        std::max((after.wall - before.wall).count() - result.compile_seconds - result.run_seconds, 0.0);
    result.backend_cpu_seconds = (after.cpu - before.cpu).count();
  }
  return result;
}

void Job::admit(const Graph& graph) {
  // Faulting pages in again is dear, so the arena stays until others need the room or it has outlived its
  // use.
  constexpr int64_t far_larger = 16;
  constexpr int patience = 16;
  constexpr int64_t negligible_bytes = int64_t{64} << 20;

  const int64_t shared = backend_ ? graph.boundary_bytes() : 0;
  const int64_t needed = std::max<int64_t>(estimate_memory(graph), 1);
  const bool is_much_smaller = arena_bytes_ > negligible_bytes && arena_bytes_ / far_larger > shared;
  much_smaller_cases_ = is_much_smaller ? much_smaller_cases_ + 1 : 0;

  const int64_t with_arena = needed + std::max<int64_t>(arena_bytes_ - shared, 0);
  if (much_smaller_cases_ < patience && budget_.try_exchange(held_bytes_, with_arena)) {
    held_bytes_ = with_arena;
  } else {
    rest();
    budget_.acquire(needed);
    held_bytes_ = needed;
  }
  arena_bytes_ = std::max(arena_bytes_, shared);
}

}  // namespace opsmith
