#include "worker/protocol.h"

#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <nlohmann/json.hpp>

namespace opsmith::worker {

// NOLINTBEGIN: the library's macros.
NLOHMANN_JSON_SERIALIZE_ENUM(Command, {{Command::stop, "stop"},
                                       {Command::python, "python"},
                                       {Command::start, "start"},
                                       {Command::compile, "compile"},
                                       {Command::run, "run"},
                                       {Command::time, "time"},
                                       {Command::calibrate, "calibrate"},
                                       {Command::coverage, "coverage"},
                                       {Command::release, "release"}})
NLOHMANN_JSON_SERIALIZE_ENUM(Outcome, {{Outcome::error, "error"},
                                       {Outcome::ok, "ok"},
                                       {Outcome::unsupported, "unsupported"},
                                       {Outcome::wrong, "wrong"},
                                       {Outcome::lost, "lost"},
                                       {Outcome::crash, "crash"},
                                       {Outcome::timeout, "timeout"},
                                       {Outcome::wrote_to_input, "wrote_to_input"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Slot, name, type, shape, offset)
// NOLINTEND

namespace {

using nlohmann::json;

constexpr size_t longest_header = size_t{64} << 20U;

void each_optional_field(auto& request, const auto& visit)
  requires requires { request.command; }
{
  visit("timeout_ns", request.timeout_ns);
  visit("memory_bytes", request.memory_bytes);
  visit("fetch_begin", request.fetch_begin);
  visit("fetch_end", request.fetch_end);
  visit("adapter", request.adapter);
  visit("python", request.python);
  visit("library", request.library);
  visit("options", request.options);
  visit("folder", request.folder);
  visit("disabled", request.disabled);
  visit("asks_only", request.asks_only);
  visit("poison", request.poison);
  visit("budget_ns", request.budget_ns);
  visit("probe", request.probe);
  visit("kept_bytes", request.kept_bytes);
}

void each_optional_field(auto& reply, const auto& visit)
  requires requires { reply.outcome; }
{
  visit("message", reply.message);
  visit("wall_ns", reply.wall_ns);
  visit("cpu_ns", reply.cpu_ns);
  visit("device_ns", reply.device_ns);
  visit("private_bytes", reply.private_bytes);
  visit("offset", reply.offset);
  visit("version", reply.version);
  visit("machine", reply.machine);
  visit("format", reply.format);
  visit("finite_only", reply.finite_only);
  visit("narrow_integers", reply.narrow_integers);
  visit("is_untimed", reply.is_untimed);
  visit("declares_support", reply.declares_support);
  visit("is_instrumented", reply.is_instrumented);
  visit("passes", reply.passes);
}

/// Fields that are zero or empty are left out.
std::string encode(json header, const auto& message) {
  each_optional_field(message, [&]<class Field>(const char* key, const Field& field) {
    if (field != Field{}) header[key] = field;
  });
  return header.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
}

void read_field(const json& header, const char* key, auto& field) {
  const auto found = header.find(key);
  if (found == header.end()) return;
  // No field is real, and the library would cast one to an integer that may not hold it.
  if (found->is_number_float()) throw Nonsense(std::string(key) + " is no integer");
  found->get_to(field);
}

size_t payload_size(const json& header) {
  size_t size = 0;
  read_field(header, "payload", size);
  return size;
}

void decode(const json& header, auto& message) {
  each_optional_field(message, [&](const char* key, auto& field) { read_field(header, key, field); });
}

}  // namespace

void Channel::send(const Request& request, std::string_view payload) {
  json header;
  header["command"] = request.command;
  if (request.command == Command::start) header["version"] = request.version;
  if (!request.inputs.empty()) header["inputs"] = request.inputs;
  if (!request.outputs.empty()) header["outputs"] = request.outputs;
  if (!payload.empty()) header["payload"] = payload.size();
  write(encode(std::move(header), request), payload);
}

void Channel::send(const Reply& reply, std::string_view payload) {
  json header;
  header["outcome"] = reply.outcome;
  if (!payload.empty()) header["payload"] = payload.size();
  write(encode(std::move(header), reply), payload);
}

Request Channel::receive_request(std::string& payload) try {
  const json header = json::parse(read_line());
  Request request{.command = header.at("command")};
  read_field(header, "version", request.version);
  read_field(header, "inputs", request.inputs);
  read_field(header, "outputs", request.outputs);
  decode(header, request);

  payload.resize(payload_size(header));
  read_exactly(payload.data(), payload.size());
  return request;
} catch (const json::exception& error) {
  throw Nonsense(error.what());
}

Reply Channel::receive_reply(std::span<std::byte> payload) try {
  const json header = json::parse(read_line());
  Reply reply{.outcome = header.at("outcome")};
  decode(header, reply);
  const size_t size = payload_size(header);
  if (size != (reply.outcome == Outcome::ok ? payload.size() : 0))
    throw Nonsense("a reply has the wrong length");
  read_exactly(reinterpret_cast<char*>(payload.data()), size);
  return reply;
} catch (const json::exception& error) {
  throw Nonsense(error.what());
}

void Channel::send_wrote_to_input(int out, size_t offset) {
  constexpr std::string_view opening = R"({"outcome":"wrote_to_input","offset":)";
  std::array<char, 80> line{};
  char* end = std::ranges::copy(opening, line.data()).out;
  end = std::to_chars(end, end + 20, offset).ptr;
  *end++ = '}';
  *end++ = '\n';
  std::ignore = ::write(out, line.data(), end - line.data());
}

void Channel::write(std::string_view header, std::string_view payload) {
  while (!header.empty() || !payload.empty()) {
    const std::array<iovec, 2> parts{{{const_cast<char*>(header.data()), header.size()},
                                      {const_cast<char*>(payload.data()), payload.size()}}};
    const ssize_t written = writev(out_, parts.data(), parts.size());
    if (written >= 0) {
      const size_t of_header = std::min<size_t>(written, header.size());
      header.remove_prefix(of_header);
      payload.remove_prefix(written - of_header);
    } else if (errno == EAGAIN && wait_) {
      wait_(out_, POLLOUT);
    } else if (errno != EINTR) {
      throw ChannelBroken("the pipe is closed");
    }
  }
}

size_t Channel::read_some(char* into, size_t size) {
  for (;;) {
    if (wait_) wait_(in_, POLLIN);
    const ssize_t count = read(in_, into, size);
    if (count > 0) return count;
    if (count == 0 || (errno != EINTR && errno != EAGAIN)) throw ChannelBroken("the pipe is closed");
  }
}

void Channel::read_exactly(char* into, size_t size) {
  size_t filled = unread_.copy(into, size);
  unread_.erase(0, filled);
  while (filled < size) filled += read_some(into + filled, size - filled);
}

std::string Channel::read_line() {
  size_t end = unread_.find('\n');
  while (end == std::string::npos) {
    const size_t searched = unread_.size();
    if (searched > longest_header) throw Nonsense("a message has no end");
    std::array<char, 16384> chunk;
    unread_.append(chunk.data(), read_some(chunk.data(), chunk.size()));
    end = unread_.find('\n', searched);
  }
  std::string line = unread_.substr(0, end);
  unread_.erase(0, end + 1);
  return line;
}

}  // namespace opsmith::worker
