#include "splitter/shard.h"

#include <charconv>

#include "graph/errors.h"

namespace opsmith {

std::optional<uint64_t> whole_number(std::string_view text) {
  uint64_t number = 0;
  const auto [end, error] =
      std::from_chars(std::to_address(text.begin()), std::to_address(text.end()), number);
  return error == std::errc{} && end == std::to_address(text.end()) ? std::optional(number) : std::nullopt;
}

Shard Shard::parse(std::string_view text) {
  const size_t slash = text.find('/');
  const std::optional<uint64_t> index = whole_number(text.substr(0, slash));
  const std::optional<uint64_t> count = whole_number(text.substr(slash + 1));
  require(slash != std::string_view::npos && index && count > 0U,
          "'{}' is not a shard: write it as I/N, such as 0/4, or as auto", text);
  require(index < count, "there is no shard {}: shards count from 0, so the last is {}/{}", text, *count - 1,
          *count);
  return {*index, *count};
}

std::string Shard::text() const { return fmt::format("{}/{}", index, count); }

}  // namespace opsmith
