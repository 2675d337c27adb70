#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "worker/calibration.h"

namespace opsmith::worker {

constexpr int protocol_version = 2;

/// A worker reads requests from its standard input, answers each on its standard output, and finds the arena,
/// a file in memory that holds a case's tensors, under this descriptor.
constexpr int arena_descriptor = 3;

/// Bytes on each side of an output that must stay as they were.
constexpr size_t guard_bytes = 256;

/// The `coverage` command leaves this many bytes at the start of the arena.
constexpr size_t coverage_counters = size_t{1} << 16U;

/// A tensor's place in the arena. Inputs come first and outputs after, so each group is one range of bytes.
struct Slot {
  std::string name;  ///< For messages.
  int type = 0;      ///< Numbered as in ONNX's TensorProto.
  std::vector<int64_t> shape;
  size_t offset = 0;
};

enum class Command : uint8_t { python, start, compile, run, time, calibrate, coverage, release, stop };

/// Each command reads only its own fields.
struct Request {
  Command command = Command::stop;

  // Any: the limits that whoever runs the worker keeps. Zero memory is no limit.
  int64_t timeout_ns = 0;
  int64_t memory_bytes = 0;
  // Any, for a relay: the payload goes to the start of the arena, and this range of it comes back.
  size_t fetch_begin = 0;
  size_t fetch_end = 0;

  // python
  std::string adapter;
  std::string python;  ///< Empty: the one that was installed for the adapter.

  // start
  int version = protocol_version;
  std::string library;  ///< Without a slash, one of our own.
  std::map<std::string, std::string> options;

  // compile, whose payload is the model
  std::string folder;
  std::vector<std::string> disabled;
  std::vector<Slot> inputs;
  std::vector<Slot> outputs;
  bool asks_only = false;  ///< Whether the plug-in supports it.

  // run
  uint8_t poison = 0;
  // time
  int64_t budget_ns = 0;
  // calibrate
  Probe probe{};
  // release: the arena's pages past this many bytes are gone
  size_t kept_bytes = 0;
};

enum class Outcome : uint8_t { ok, unsupported, error, wrong, wrote_to_input, lost, crash, timeout };

struct Reply {
  Outcome outcome = Outcome::ok;
  std::string message;
  /// The plug-in's own time. For `time`, that of the fastest run.
  int64_t wall_ns = 0;
  int64_t cpu_ns = 0;
  int64_t device_ns = 0;
  /// The worker's own memory: the arena and the code of its libraries do not count.
  int64_t private_bytes = 0;
  /// For `wrote_to_input`, the place in the arena. The worker ends after such a reply.
  size_t offset = 0;

  // start
  std::string version;
  std::string machine;
  std::string format;
  bool finite_only = false;
  bool narrow_integers = false;
  bool is_untimed = false;
  bool declares_support = false;
  bool is_instrumented = false;
  std::vector<std::string> passes;
};

/// The other side is gone, or sent something that is no message.
struct ChannelBroken : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// The latter.
struct Nonsense : ChannelBroken {
  using ChannelBroken::ChannelBroken;
};

/// One end of a pair of pipes. A message is a line of JSON and then as many raw bytes as its `payload` says.
class Channel {
 public:
  /// For pipes that do not block: returns once `fd` may be ready for poll's `events`, or throws.
  using Wait = std::function<void(int fd, short events)>;

  Channel(int in, int out, Wait wait = {}) : in_(in), out_(out), wait_(std::move(wait)) {}

  void send(const Request& request, std::string_view payload = {});
  void send(const Reply& reply, std::string_view payload = {});
  Request receive_request(std::string& payload);
  /// A payload must fill `payload` exactly.
  Reply receive_reply(std::span<std::byte> payload = {});

  /// Sends the `wrote_to_input` reply. Safe in a signal handler.
  static void send_wrote_to_input(int out, size_t offset);

 private:
  void write(std::string_view header, std::string_view payload);
  size_t read_some(char* into, size_t size);
  void read_exactly(char* into, size_t size);
  std::string read_line();

  int in_;
  int out_;
  Wait wait_;
  std::string unread_;
};

}  // namespace opsmith::worker
