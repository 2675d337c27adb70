#include "report/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <boost/nowide/utf/convert.hpp>

namespace opsmith {

std::string printable(std::string_view text) {
  using boost::nowide::utf::convert_string;
  std::u32string letters;
  for (const char32_t letter :
       convert_string<char32_t>(std::to_address(text.begin()), std::to_address(text.end()))) {
    const bool is_control =
        (letter < ' ' && letter != '\n' && letter != '\t') || (letter >= 0x7f && letter < 0xa0);
    const bool is_barred_from_xml = letter == 0xfffe || letter == 0xffff;
    if (is_control || is_barred_from_xml) {
      letters.append_range(fmt::format("\\x{:02x}", static_cast<uint32_t>(letter)));
    } else {
      letters.push_back(letter);
    }
  }
  return convert_string<char>(letters.data(), letters.data() + letters.size());
}

std::string shortened(std::string_view text, size_t length) {
  if (text.size() <= length) return std::string(text);
  return fmt::format("{} ... {}", text.substr(0, length / 2), text.substr(text.size() - (length / 2)));
}

std::string brief(std::string_view text, size_t length) {
  std::string line = printable(shortened(text, length));
  std::ranges::replace(line, '\n', ' ');
  return line;
}

std::string indented(std::string_view text, const std::string& margin) {
  return margin + boost::replace_all_copy(printable(text), "\n", '\n' + margin);
}

std::string csv_cell(std::string_view text) {
  const size_t first = text.find_first_not_of(" \t\n");
  const bool is_formula = first != std::string_view::npos && std::string_view("=+-@").contains(text[first]);
  return fmt::format("\"{}{}\"", is_formula ? "'" : "",
                     boost::replace_all_copy(printable(text), "\"", "\"\""));
}

std::string markdown_code(std::string_view text) {
  constexpr size_t longest = 600;
  const std::string line = boost::replace_all_copy(brief(text, longest), "|", "\\|");
  std::string fence = "`";
  while (line.contains(fence)) fence += '`';
  return line.empty() ? "" : fmt::format("{0}{1}{2}{1}{0}", fence, fence.size() > 1 ? " " : "", line);
}

std::string aligned(const std::vector<std::vector<std::string>>& rows, const std::string& margin) {
  std::vector<size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    text += margin;
    for (size_t i = 0; i < row.size(); ++i)
      text += fmt::format("{:<{}}  ", brief(row[i], SIZE_MAX), widths[i]);
    text.erase(text.find_last_not_of(' ') + 1) += '\n';
  }
  return text;
}

std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string duration_text(double seconds) {
  const auto whole = static_cast<int64_t>(seconds);
  if (whole >= 3600) return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
  if (whole >= 60) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{:.{}f} s", seconds, whole == 0 ? 2 : 1);
}

}  // namespace opsmith
