#pragma once

#include "opsmith/opsmith.h"
#include "runner/job.h"

namespace opsmith {

/// This thread's job for a backend.
inline Job& job_for(const BackendSpec& backend) {
  struct Kept {
    explicit Kept(const BackendSpec& spec) : job(spec, budget) {}
    MemoryBudget budget{RunOptions{}.memory()};
    Job job;
  };
  thread_local std::map<std::string, Kept> jobs;
  return jobs.try_emplace(backend.text(), backend).first->second.job;
}

inline CaseOutcome outcome_of(const Result& result) {
  return {result.name, std::string(to_string(result.verdict)), result.reason, result.description,
          result.replay};
}

}  // namespace opsmith
