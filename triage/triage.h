#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "runner/check.h"

namespace opsmith {

/// Gives each finding of a run its cause. One that looks new is reduced. One that an earlier cause would
/// explain is put down to that, but for a dwindling sample, in case it only looks alike. Any job may call it.
class Triage {
 public:
  void examine(Result& result, Backend& backend, const CheckOptions& options);

 private:
  struct Lead {
    Cause cause;
    uint64_t matches = 0;
  };

  /// The cause to settle for, if there is one.
  std::optional<Cause> recall(const std::string& symptom, const Cause& outline);

  std::mutex mutex_;
  std::map<std::string, std::vector<Lead>> leads_;  ///< By what a failure shows before it is reduced.
};

}  // namespace opsmith
