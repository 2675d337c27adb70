#include "runner/json_files.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "composite/reading.h"

namespace opsmith {
namespace {

void read_text(std::string_view text, const JsonReader& read) try {
  read(parse_document(text));
} catch (const nlohmann::json::exception& error) {
  fail("{}", error.what());
}

}  // namespace

nlohmann::ordered_json parse_document(std::string_view text) {
  // Copying or printing a value recurses. The library's own hook for this takes quadratic time on long lists.
  constexpr int deepest = 64;
  int depth = 0;
  bool is_quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char letter = text[at];
    if (letter == '\\') ++at;
    if (letter == '"') is_quoted = !is_quoted;
    if (!is_quoted && (letter == ']' || letter == '}')) --depth;
    if (!is_quoted && (letter == '[' || letter == '{'))
      require(++depth <= deepest, "it is nested past the limit of {} levels", deepest);
  }
  return nlohmann::ordered_json::parse(text);
}

void read_json_file(const std::filesystem::path& file, const JsonReader& read) {
  within(file.string(), [&] { read_text(file_contents(file, most_json_bytes), read); });
}

void read_json_lines(const std::filesystem::path& file, const JsonReader& read, size_t first_bytes) {
  within(file.string(), [&] {
    const std::string text = file_contents(file, most_json_bytes);
    for (size_t number = 0;
         const auto part : std::views::split(std::string_view(text).substr(0, first_bytes), '\n')) {
      const std::string_view line(part);
      ++number;
      if (line.find_first_not_of(" \t\r") != std::string_view::npos)
        within(fmt::format("line {}", number), [&] { read_text(line, read); });
    }
  });
}

}  // namespace opsmith
