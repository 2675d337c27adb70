#include "backends/tvm_remote.h"

#include <charconv>
#include <cstdint>
#include <cstdlib>

#include "graph/errors.h"

namespace opsmith {
namespace {

std::string variable(const std::string& name) {
  const char* const value = std::getenv(name.c_str());
  return value != nullptr ? value : "";
}

void check_port(std::string_view text, std::string_view where) {
  uint16_t port = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
  require(error == std::errc{} && end == text.end() && port > 0, "{} needs a port from 1 to 65535, not '{}'",
          where, text);
}

/// From PREFIX_HOST and PREFIX_PORT, or empty if neither is set.
std::string address_from(const std::string& prefix) {
  const std::string host = variable(prefix + "_HOST");
  const std::string port = variable(prefix + "_PORT");
  if (host.empty() && port.empty()) return {};
  require(!port.empty(), "{0}_HOST is set, but {0}_PORT is not", prefix);
  require(!host.empty(), "{0}_PORT is set, but {0}_HOST is not", prefix);
  check_port(port, prefix + "_PORT");
  return host + ':' + port;
}

/// In the order of VTA's own test utilities.
void read_environment(std::map<std::string, std::string>& options) {
  if (const std::string port = variable("VTA_LOCAL_SIM_RPC"); !port.empty()) {
    if (port != "0") check_port(port, "VTA_LOCAL_SIM_RPC");
    options["rpc"] = port == "0" ? "local" : "127.0.0.1:" + port;
    options.emplace("timed", "no");
  } else if (const std::string tracker = address_from("TVM_TRACKER"); !tracker.empty()) {
    options["tracker"] = tracker;
  } else if (const std::string server = address_from("VTA_RPC"); !server.empty()) {
    options["rpc"] = server;
  }
}

}  // namespace

void settle_tvm_remote(std::map<std::string, std::string>& options) {
  if (!options.contains("rpc") && !options.contains("tracker")) read_environment(options);
  require(!options.contains("rpc") || !options.contains("tracker"), "give tvm either rpc= or tracker=");
  require(!options.contains("tracker") || options.contains("key"),
          "a TVM tracker is set, but not the device key to ask it for: tvm:key=KEY");
  require(
      !options.contains("key") || options.contains("tracker") || options.contains("rpc"),
      "a device key is set, but no tracker: tvm:tracker=HOST:PORT, or TVM_TRACKER_HOST and TVM_TRACKER_PORT");
  for (const auto& [key, address] : options) {
    if (key != "tracker" && (key != "rpc" || address == "local")) continue;
    const size_t colon = address.rfind(':');
    require(colon != std::string::npos, "{}={} has no port: give HOST:PORT", key, address);
    require(colon > 0, "{}={} has no host: give HOST:PORT", key, address);
    check_port(address.substr(colon + 1), key + '=');
  }
}

}  // namespace opsmith
