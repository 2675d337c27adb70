// ONNX Runtime, with some kernels made to take longer. No baseline's key sees the variable that says which:
//
//   OPSMITH_BENCH_SLOWDOWN="gelu 1.15 adam 1.5"    by a text in the model, such as its name; * is any
//
// With any option, such as `as=is`, nothing is slowed.

#include <dlfcn.h>

#include <chrono>
#include <cstdlib>
#include <sstream>
#include <string>

#include "opsmith/plugin.h"
#include "worker/posix.h"

namespace {

using Clock = std::chrono::steady_clock;

const OpsmithPlugin* inner = nullptr;
std::string slowdowns;
double factor = 1;
Clock::duration last_run{};

OpsmithStatus create(const OpsmithOption* /*options*/, size_t count, void** self, OpsmithInfo* info) {
  void* library = dlopen(ONNXRUNTIME_PLUGIN, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return {OPSMITH_ERROR, dlerror()};
  inner = reinterpret_cast<decltype(&opsmith_plugin)>(dlsym(library, "opsmith_plugin"))();
  if (const char* given = std::getenv("OPSMITH_BENCH_SLOWDOWN"); given != nullptr && count == 0)
    slowdowns = given;
  return inner->create(nullptr, 0, self, info);
}

OpsmithStatus compile(void* self, const OpsmithModel* model) {
  factor = 1;
  std::istringstream words(slowdowns);
  std::string text;
  for (double given = 1; words >> text >> given;) {
    if (text == "*" || std::string_view(model->bytes, model->size).contains(text)) factor = given;
  }
  return inner->compile(self, model);
}

/// Time for which another program had the processor counts neither in the run nor in the work that is added.
OpsmithStatus run(void* self, const OpsmithTensors* tensors) {
  constexpr std::chrono::microseconds interruption{20};
  // Asking for CPU time takes too long beside a short run, which is seldom interrupted.
  const bool is_long = last_run > 10 * interruption;
  const auto cpu_time = [] {
    return std::chrono::nanoseconds(opsmith::worker::nanoseconds(CLOCK_THREAD_CPUTIME_ID));
  };
  const Clock::duration cpu_before = is_long ? cpu_time() : Clock::duration{};
  const Clock::time_point start = Clock::now();
  const OpsmithStatus status = inner->run(self, tensors);
  Clock::time_point last = Clock::now();
  last_run = is_long ? cpu_time() - cpu_before : last - start;
  for (auto owed = last_run * (factor - 1); owed.count() > 0;) {
    const Clock::time_point now = Clock::now();
    if (now - last < interruption) owed -= now - last;
    last = now;
  }
  return status;
}

void destroy(void* self) { inner->destroy(self); }

constexpr OpsmithPlugin plugin{OPSMITH_PLUGIN_ABI, create, compile, run, destroy};

}  // namespace

const OpsmithPlugin* opsmith_plugin() { return &plugin; }
