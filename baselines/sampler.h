#pragma once

#include "baselines/measurement.h"
#include "runner/options.h"

namespace opsmith {

/// Sets the allocator of the workers that start from now on up for timing. It changes the environment, so
/// call it before any thread starts.
void steady_the_allocator();

/// Times cases on one backend, a round after another.
class Sampler {
 public:
  /// Throws BackendUnavailable.
  Sampler(const BackendSpec& spec, bool calibrates);

  /// The luck of a process's pages and addresses would otherwise last through every round.
  void start_round();
  /// Throws BackendFailure.
  Sample sample(const Case& subject, const RunOptions& options);

 private:
  double compile(const Model& model, const Limits& limits);

  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Backend backend_;
  Seconds starting_time_ = std::chrono::steady_clock::now() - start_;
  bool calibrates_;
};

}  // namespace opsmith
