#pragma once

#include <cstdint>
#include <string_view>

namespace opsmith {

enum class Verbosity : uint8_t { quiet, normal, verbose };

/// Sends the log to standard error: errors alone, also progress and findings, or also every case.
void start_log(Verbosity verbosity);
Verbosity verbosity();

/// Whether standard error is a terminal, on which a line can be drawn over.
bool log_is_live();

void log_error(std::string_view message);
void log_info(std::string_view message);
void log_detail(std::string_view message);

/// To standard output, at once. Throws if it cannot be written.
void print(std::string_view text);

}  // namespace opsmith
