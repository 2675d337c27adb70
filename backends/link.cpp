#include "backends/link.h"

#include "graph/errors.h"
#include "worker/places.h"

namespace opsmith {
namespace {

using worker::Outcome;

int64_t nanoseconds(Seconds time) {
  constexpr Seconds longest(1e9);
  return std::chrono::duration_cast<std::chrono::nanoseconds>(std::min(time, longest)).count();
}

/// The relay keeps the worker's limits. Past them, and past the time for the bytes, it is the device that is
/// silent.
Seconds patience_with_device(const Limits& limits, size_t bytes) {
  constexpr Seconds latency(30);
  constexpr double slowest_bytes_per_second = 1e5;
  return limits.timeout + latency + Seconds(static_cast<double>(bytes) / slowest_bytes_per_second);
}

}  // namespace

void Link::connect() {
  constexpr std::string_view program = "opsmith-worker";
  const std::string worker = worker::locate(fmt::format("bin/{}", program));
  Strings words = {worker};
  // The command is the user's own shell text. Our path reaches it as an argument.
  if (is_remote())
    words = {"/bin/sh", "-c", via_ + (via_.contains(program) ? "" : R"( "$0")") + " --relay", worker};
  process_.emplace([&](auto descriptors) { return worker::spawn(words, descriptors); }, arena_);
}

void Link::drop_worker() {
  if (is_remote() && process_) {
    ask({.command = worker::Command::stop}, {}, {});
  } else {
    process_.reset();
  }
  has_worker_ = false;
}

worker::Reply Link::ask(worker::Request request, std::string_view payload, const Limits& limits,
                        std::span<std::byte> fetched) {
  if (!process_) connect();
  request.timeout_ns = nanoseconds(limits.timeout);
  request.memory_bytes = limits.memory_bytes;
  std::optional<int64_t> patience;
  if (is_remote()) patience = nanoseconds(patience_with_device(limits, payload.size() + fetched.size()));
  const worker::Reply reply = process_->ask(request, payload, fetched, patience);
  has_worker_ = reply.outcome != Outcome::crash && reply.outcome != Outcome::timeout &&
                reply.outcome != Outcome::wrote_to_input;
  private_bytes_ = reply.private_bytes;
  if (is_remote() && !has_worker_ && !process_->alive()) {
    process_.reset();
    fail<DeviceLost>("the device behind `{}` is out of reach: {}", via_, reply.message);
  }
  if (reply.outcome == Outcome::lost) fail<DeviceLost>("the device is out of reach: {}", reply.message);
  return reply;
}

}  // namespace opsmith
