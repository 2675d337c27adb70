#include "runner/options.h"

#include <algorithm>

#include "runner/machine.h"

namespace opsmith {

int RunOptions::job_count() const {
  if (jobs) return *jobs;
  return backend.and_then(&BackendSpec::devices).value_or(usable_cores());
}

int64_t RunOptions::memory() const {
  // Read once: later, our own cases would count against it.
  static const int64_t available = available_memory();
  return memory_bytes.value_or(available);
}

Limits limits_for(const Graph& graph, const RunOptions& options) {
  // Generous, since a slow or wasteful kernel is no hang and no blow-up.
  constexpr double slowest_elements_per_second = 2e7;
  constexpr int64_t memory_headroom = 4;
  constexpr int64_t compiler_bytes = int64_t{2} << 30;

  const Seconds for_work(static_cast<double>(estimate_work(graph)) / slowest_elements_per_second);
  const int64_t most = options.memory();
  const int64_t for_tensors = std::min(estimate_memory(graph), most / memory_headroom) * memory_headroom;
  return {.timeout = options.timeout.value_or(Limits{}.timeout + for_work),
          .memory_bytes = std::min(for_tensors, most - compiler_bytes) + compiler_bytes};
}

}  // namespace opsmith
