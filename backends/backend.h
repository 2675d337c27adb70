#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "backends/spec.h"
#include "composite/formats.h"
#include "worker/calibration.h"

namespace opsmith {

/// The backend's own time, measured inside the worker.
struct Timing {
  Seconds wall{};
  Seconds cpu{};
  Seconds device{};  ///< Of a run: the part of `wall` that is no transfer and no API call.
};

/// The backend will not start at all. That ends a run; it is no case's verdict.
struct BackendUnavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A device is out of reach. That is no verdict either, and other devices may go on.
struct DeviceLost : BackendUnavailable {
  using BackendUnavailable::BackendUnavailable;
};

/// The backend did not get through one case.
struct BackendFailure : std::runtime_error {
  enum class Kind : uint8_t {
    unsupported,  ///< It says that it lacks something.
    error,
    crash,  ///< Outgrowing the memory cap included.
    timeout,
    wrong,  ///< It gave another shape or type, wrote to an input, or wrote outside an output.
  };
  BackendFailure(Kind what, const std::string& reason, Timing spent = {})
      : std::runtime_error(reason), kind(what), timing(spent) {}
  Kind kind;
  Timing timing;  ///< Up to the failure, if the worker lived to tell.
};

struct Limits {
  Seconds timeout{60};       ///< For each compilation and each run.
  int64_t memory_bytes = 0;  ///< The worker's cap; 0 for none.
};

/// What the backend says of itself.
struct BackendInfo {
  std::string version;
  const Format* format = nullptr;
  bool finite_only = false;
  bool narrow_integers = false;  ///< It computes int64 in 32 bits, and says so.
  bool is_timed = true;          ///< A simulator is not.
  bool declares_support = false;
  Strings passes;       ///< Those that it can switch off, in the order in which they run.
  std::string machine;  ///< The kind that the worker runs on, by `worker::machine_kind`.
};

/// As a pass to switch off: all optimisation.
constexpr std::string_view every_pass = "*";

class Supervisor;

/// A compiler under test, in a long-lived worker process that is started again after it dies. It holds one
/// compiled model at a time. For one thread's use.
class Backend {
 public:
  /// Starts the worker, on that one of the spec's devices if it has any, or throws BackendUnavailable.
  explicit Backend(BackendSpec spec, size_t device = 0);
  Backend(Backend&&) noexcept;
  Backend& operator=(Backend&&) noexcept;
  ~Backend();

  const BackendSpec& spec() const;
  const BackendInfo& info() const;

  /// Builds the model, without the `disabled` passes. Throws BackendFailure, as do `run` and `time`.
  Timing compile(const Model& model, const Limits& limits, const Strings& disabled = {});

  /// For a backend that declares its support: throws as `compile` would for a refusal, and builds nothing.
  void ask_about(const Model& model, const Limits& limits);

  /// The compiled model's tensors, in its `storage_type`s and in memory shared with the worker: write the
  /// inputs in place, `run`, and read the outputs in place. Valid until the next `compile`, even after a
  /// failure. `compile` sets no memory aside until these are first asked for.
  std::span<const Tensor> inputs();
  std::span<const Tensor> outputs();

  /// Runs once, on poisoned and guarded outputs.
  Timing run();
  /// The byte that filled the outputs before the last run. An element made of it was likely never written.
  std::byte poison() const;

  /// Warms up and runs on the current inputs for about `budget`, or with none just once, and gives the device
  /// time of the fastest run.
  Seconds time(Seconds budget);
  /// The time of fixed work on the worker's machine. The compiled model may be lost.
  Seconds calibrate(worker::Probe probe);

  /// How often an instrumented plug-in has taken each of its edges since this was last asked, folded into a
  /// fixed number of counters. Empty if it is not instrumented. It ends the life of the tensors above.
  std::span<const std::byte> take_coverage();

  /// The sum over all compilations and runs so far, failed ones too.
  const Timing& spent() const;

  /// Ends the worker, so that the next `compile` gets one whose memory no earlier case has corrupted.
  void renew();

  /// Gives shared memory beyond a small reserve back to the system, ending the life of the tensors above.
  void release_memory(int64_t reserve_bytes = int64_t{64} << 20);

 private:
  BackendSpec spec_;
  std::unique_ptr<Supervisor> supervisor_;
};

}  // namespace opsmith
