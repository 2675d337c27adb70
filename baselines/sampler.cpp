#include "baselines/sampler.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace opsmith {
namespace {

using worker::Probe;

constexpr double clock_tick = 1e-9;
constexpr double mebibyte = 1 << 20;
/// Cases up to the first size stay in a core's own cache, and those past the second in none for long.
constexpr double cached_bytes = mebibyte;
constexpr double uncached_bytes = 8 * mebibyte;

/// A case follows the memory if it is large, and is not much slower than a pass over its bytes.
double memory_share(double bytes, double run, double probe) {
  constexpr double passes_of_a_streaming_kernel = 3;
  const double one_pass = probe * bytes / worker::memory_probe_bytes;
  return std::min(std::log(bytes / cached_bytes) / std::log(uncached_bytes / cached_bytes), 1.0) *
         std::min(passes_of_a_streaming_kernel * one_pass / run, 1.0);
}

}  // namespace

void steady_the_allocator() {
  // Scraps in glibc's thread cache can keep a freed buffer from being used again. A kernel then waits for
  // fresh pages in every run, and takes five times as long.
  const char* const given = std::getenv("GLIBC_TUNABLES");
  const std::string others = given != nullptr ? ':' + std::string(given) : "";
  setenv("GLIBC_TUNABLES", ("glibc.malloc.tcache_count=0" + others).c_str(), 1);
}

Sampler::Sampler(const BackendSpec& spec, bool calibrates) : backend_(spec), calibrates_(calibrates) {}

void Sampler::start_round() {
  constexpr Seconds worth_restarting{0.5};
  if (starting_time_ < worth_restarting) backend_.renew();
  backend_.release_memory(0);
}

double Sampler::compile(const Model& model, const Limits& limits) {
  // A quick compilation is mostly the cost of meeting its code for the first time.
  constexpr Seconds quick{0.02};
  Seconds time = backend_.compile(model, limits).wall;
  if (time < quick) time = std::min(time, backend_.compile(model, limits).wall);
  return std::max(time.count(), clock_tick);
}

Sample Sampler::sample(const Case& subject, const RunOptions& options) {
  constexpr Seconds burst{0.0004};
  constexpr int most_bursts = 6;
  constexpr double enough_seconds = 0.004;
  const Graph& graph = subject.model.graph;
  const auto bytes = static_cast<double>(estimate_footprint(graph));
  Sample sample{.run = INFINITY, .compile = compile(subject.model, limits_for(graph, options))};
  load_ordinary_inputs(subject, backend_);

  Calibration probes{.clock = INFINITY, .core = INFINITY, .memory = INFINITY};
  const auto take = [&](Probe probe, double& fastest) {
    if (calibrates_) fastest = std::min(fastest, backend_.calibrate(probe).count());
  };
  // The clock rate moves within milliseconds, so runs and calibration take turns.
  const auto run_for = [&](Seconds budget) {
    sample.run = std::min(sample.run, std::max(backend_.time(budget).count(), clock_tick));
    take(Probe::core, probes.core);
    take(Probe::clock, probes.clock);
  };
  if (calibrates_ && bytes > uncached_bytes) {
    // How much of a large case stays in a shared cache is up to the neighbours, so each run starts with none.
    backend_.time(burst);
    for (int runs = 0; runs < 2; ++runs) {
      take(Probe::memory, probes.memory);
      run_for(Seconds(0));
    }
  } else {
    run_for(burst);
    for (int bursts = 1; bursts < most_bursts && bursts * sample.run < enough_seconds; ++bursts)
      run_for(burst);
    if (bytes > cached_bytes) take(Probe::memory, probes.memory);
  }
  if (!calibrates_) return sample;
  sample.calibration = {probes.clock, probes.core};
  if (bytes > cached_bytes) {
    sample.calibration->memory = probes.memory;
    sample.calibration->memory_share = memory_share(bytes, sample.run, probes.memory);
  }
  return sample;
}

}  // namespace opsmith
