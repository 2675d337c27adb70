#include "graph/names.h"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>
#include <vector>

namespace opsmith {
namespace {

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t best = std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

std::string lookup_key(std::string_view name) {
  std::string key;
  for (const unsigned char letter : name) {
    if (letter != '_') key.push_back(static_cast<char>(std::tolower(letter)));
  }
  return key;
}

std::string did_you_mean(std::string_view name, std::span<const std::string_view> known) {
  constexpr size_t most_suggestions = 3;
  const std::string key = lookup_key(name.substr(0, 64));
  size_t closest = std::max<size_t>(2, key.size() / 3);
  std::vector<std::string_view> best;
  for (const std::string_view candidate : known) {
    const size_t distance = edit_distance(key, lookup_key(candidate));
    if (distance < closest) best.clear();
    closest = std::min(closest, distance);
    if (distance == closest && best.size() < most_suggestions) best.push_back(candidate);
  }
  std::string text;
  for (const std::string_view candidate : best)
    text.append(text.empty() ? "; did you mean " : " or ").append(candidate);
  return text.empty() ? text : text + '?';
}

}  // namespace opsmith
