#pragma once

#include <string>
#include <vector>

#include "runner/pool.h"

namespace opsmith {

/// A graph that the backend got right. Cases with the same graph are timed once.
struct Subject {
  BaselineKey key;
  std::string version;          ///< Of the backend.
  uint64_t index = 0;           ///< Of one such case in the source.
  std::vector<Result> results;  ///< By name.
};

/// Judges cases as `run_cases` does, passes on the results that are not correct, and holds the others back.
std::vector<Subject> screen(const CaseSource& cases, const RunOptions& run, Sink& sink);

}  // namespace opsmith
