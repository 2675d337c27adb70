#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace opsmith {

// Names and messages come from graphs and compilers, and must stay text wherever they are shown.

/// Valid UTF-8 with no control character but newline and tab; the others become `\x1b` and the like.
std::string printable(std::string_view text);

/// About `length` bytes at most, with `...` where the middle was left out: messages end with their point.
std::string shortened(std::string_view text, size_t length);

/// Printable and shortened, on one line.
std::string brief(std::string_view text, size_t length);

/// Printable, with `margin` before each line.
std::string indented(std::string_view text, const std::string& margin);

/// Quoted, and never taken for a formula by a spreadsheet.
std::string csv_cell(std::string_view text);

/// Brief, and as code that may stand in a cell of a Markdown table.
std::string markdown_code(std::string_view text);

/// A line for each row, with the columns lined up.
std::string aligned(const std::vector<std::vector<std::string>>& rows, const std::string& margin);

/// `1 case`, `2 cases`.
std::string counted(int64_t count, std::string_view noun);

/// `0.25 s`, `12.3 s`, `4 min 05 s`, `2 h 10 min`.
std::string duration_text(double seconds);

}  // namespace opsmith
