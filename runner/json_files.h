#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string_view>

// Reading the documents that a run has left. Whatever goes wrong, in `read` too, throws InvalidInput with the
// file's name.

namespace opsmith {

constexpr uintmax_t most_json_bytes = uintmax_t{1} << 30;

/// Throws the library's exceptions, and InvalidInput past a limit of nesting.
nlohmann::ordered_json parse_document(std::string_view text);

using JsonReader = std::function<void(const nlohmann::ordered_json&)>;

void read_json_file(const std::filesystem::path& file, const JsonReader& read);

/// A document on each line that is not blank. An error names the line too.
void read_json_lines(const std::filesystem::path& file, const JsonReader& read,
                     size_t first_bytes = SIZE_MAX);

}  // namespace opsmith
