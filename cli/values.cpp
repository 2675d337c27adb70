#include "cli/values.h"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <map>
#include <optional>

#include "graph/errors.h"
#include "graph/names.h"

namespace opsmith {
namespace {

/// Takes a number off the front of `text`.
template <class Number>
std::optional<Number> take_number(std::string_view& text) {
  Number number{};
  const auto [end, error] =
      std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), number);
  text.remove_prefix(end - std::to_address(text.begin()));
  return error == std::errc{} ? std::optional(number) : std::nullopt;
}

/// A positive number times its unit.
std::optional<double> quantity(std::string_view text, const std::map<std::string, double>& units) {
  const std::optional<double> number = take_number<double>(text);
  const auto unit = units.find(boost::trim_copy(lookup_key(text)));
  return number > 0.0 && unit != units.end() ? std::optional(*number * unit->second) : std::nullopt;
}

}  // namespace

uint64_t parse_count(std::string_view text, uint64_t lowest, uint64_t highest) {
  std::string_view rest = text;
  const std::optional<uint64_t> count = take_number<uint64_t>(rest);
  if (count && rest.empty() && *count >= lowest && *count <= highest) return *count;
  if (highest == std::numeric_limits<uint64_t>::max())
    fail("'{}' is not a whole number from {} up", text, lowest);
  fail("'{}' is not a whole number from {} to {}", text, lowest, highest);
}

Seconds parse_duration(std::string_view text) {
  constexpr double longest = 1e9;  // Clocks count nanoseconds in 64 bits.
  const std::optional<double> seconds = quantity(
      text, {{"ms", 1e-3}, {"", 1}, {"s", 1}, {"sec", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}});
  if (!seconds) fail("'{}' is not a length of time: write it as 500ms, 30s, 10m, 2h or 7d", text);
  return Seconds(std::min(*seconds, longest));
}

int64_t parse_bytes(std::string_view text) {
  std::map<std::string, double> units = {{"b", 1}};
  double scale = 1;
  for (const char prefix : {'k', 'm', 'g', 't'}) {
    scale *= 1024;
    for (const char* suffix : {"", "b", "ib"}) units[prefix + std::string(suffix)] = scale;
  }
  const std::optional<double> bytes = quantity(text, units);
  if (!bytes || *bytes < 1) fail("'{}' is not an amount of memory: write it as 512M or 8G", text);
  return static_cast<int64_t>(std::min(*bytes, 0x1p60));
}

std::pair<std::string, std::string> parse_assignment(std::string_view text) {
  const size_t equals = text.find('=');
  require(equals != std::string_view::npos && equals > 0 && equals + 1 < text.size(),
          "'{}' is not of the form name=value", text);
  return {boost::trim_copy(std::string(text.substr(0, equals))),
          boost::trim_copy(std::string(text.substr(equals + 1)))};
}

}  // namespace opsmith
