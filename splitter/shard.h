#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace opsmith {

/// One of `count` parts of a run, numbered from 0.
struct Shard {
  uint64_t index = 0;
  uint64_t count = 1;

  /// `I/N`. Throws InvalidInput.
  static Shard parse(std::string_view text);
  std::string text() const;

  /// Numbered cases are dealt out in turn: case k goes to shard k mod N.
  uint64_t share_of(uint64_t cases) const { return (cases / count) + (index < cases % count ? 1 : 0); }
  uint64_t case_at(uint64_t position) const { return index + (position * count); }
};

/// Digits and nothing else.
std::optional<uint64_t> whole_number(std::string_view text);

}  // namespace opsmith
