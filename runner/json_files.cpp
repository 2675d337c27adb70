#include "runner/json_files.h"

#include <nlohmann/json.hpp>
#include <ranges>

#include "composite/reading.h"

namespace opsmith {
namespace {

constexpr uintmax_t most_bytes = uintmax_t{4} << 30;

void read_text(std::string_view text, const JsonReader& read) try {
  read(nlohmann::ordered_json::parse(text));
} catch (const nlohmann::json::exception& error) {
  fail("{}", error.what());
}

}  // namespace

void read_json_file(const std::filesystem::path& file, const JsonReader& read) {
  within(file.string(), [&] { read_text(file_contents(file, most_bytes), read); });
}

void read_json_lines(const std::filesystem::path& file, const JsonReader& read) {
  within(file.string(), [&] {
    const std::string text = file_contents(file, most_bytes);
    for (size_t number = 0; const auto part : std::views::split(text, '\n')) {
      const std::string_view line(part);
      ++number;
      if (line.find_first_not_of(" \t\r") != std::string_view::npos)
        within(fmt::format("line {}", number), [&] { read_text(line, read); });
    }
  });
}

}  // namespace opsmith
