#pragma once

#include <filesystem>
#include <functional>
#include <nlohmann/json_fwd.hpp>

// Reading the documents that a run has left. Whatever goes wrong, in `read` too, throws InvalidInput with the
// file's name.

namespace opsmith {

using JsonReader = std::function<void(const nlohmann::ordered_json&)>;

void read_json_file(const std::filesystem::path& file, const JsonReader& read);

/// A document on each line that is not blank. An error names the line too.
void read_json_lines(const std::filesystem::path& file, const JsonReader& read);

}  // namespace opsmith
