#include "report/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <utility>

#include "report/text.h"

namespace opsmith {

void start_log(Verbosity verbosity) {
  constexpr std::array levels = {spdlog::level::err, spdlog::level::info, spdlog::level::debug};
  spdlog::set_default_logger(
      std::make_shared<spdlog::logger>("opsmith", std::make_shared<spdlog::sinks::stderr_sink_mt>()));
  spdlog::set_pattern(log_is_live() ? "\r\033[K%v" : "%v");  // A message takes the progress line's place.
  spdlog::set_level(levels.at(std::to_underlying(verbosity)));
}

Verbosity verbosity() {
  if (spdlog::should_log(spdlog::level::debug)) return Verbosity::verbose;
  return spdlog::should_log(spdlog::level::info) ? Verbosity::normal : Verbosity::quiet;
}

bool log_is_live() {
  const char* const terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) == 1 && (terminal == nullptr || std::string_view(terminal) != "dumb");
}

void log_error(std::string_view message) { spdlog::error("opsmith: " + printable(message)); }
void log_info(std::string_view message) { spdlog::info(printable(message)); }
void log_detail(std::string_view message) { spdlog::debug(printable(message)); }

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
}

}  // namespace opsmith
