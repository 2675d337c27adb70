#pragma once

#include <cstdint>
#include <initializer_list>
#include <ranges>
#include <span>
#include <string_view>
#include <utility>

namespace opsmith {

/// The one source of randomness: a stream of decisions, from a seed or from a fuzzer's bytes. It uses
/// integer arithmetic alone, so a seed means the same on every machine and standard library.
class Choices {
 public:
  explicit Choices(uint64_t seed) : state_(seed) {}
  /// Decisions are read from `bytes`, and continue from a fixed seed when those run out.
  explicit Choices(std::span<const uint8_t> bytes) : bytes_(bytes) {}

  /// 64 random bits.
  uint64_t bits() { return bytes_.empty() ? next() : take_bytes(UINT64_MAX); }

  /// Uniform in [0, count).
  uint64_t below(uint64_t count) {
    if (!bytes_.empty()) return take_bytes(count - 1) % count;
    return static_cast<uint64_t>((static_cast<unsigned __int128>(next()) * count) >> 64U);
  }

  /// Uniform in [low, high].
  int64_t between(int64_t low, int64_t high) { return low + static_cast<int64_t>(below(high - low + 1)); }

  /// Uniform in [0, 1).
  double fraction() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  bool chance(double probability) { return static_cast<double>(below(256)) >= 256 * (1 - probability); }

  template <std::ranges::random_access_range Options>
  std::ranges::range_value_t<Options> pick(const Options& options) {
    return std::ranges::begin(options)[below(std::ranges::size(options))];
  }

  template <class Option>
  Option pick(std::initializer_list<Option> options) {
    return options.begin()[below(options.size())];
  }

  void shuffle(std::ranges::random_access_range auto& items) {
    for (size_t count = std::ranges::size(items); count > 1; --count)
      std::swap(items[count - 1], items[below(count)]);
  }

 private:
  // SplitMix64.
  uint64_t next() {
    uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30U)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27U)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31U);
  }

  /// As few bytes as can reach `largest`, so that a small mutation changes one decision.
  uint64_t take_bytes(uint64_t largest);

  uint64_t state_ = 0;
  std::span<const uint8_t> bytes_;
};

/// An independent seed for one part of a run: case k, or the tensor of some name.
uint64_t derive_seed(uint64_t seed, uint64_t index);
uint64_t derive_seed(uint64_t seed, std::string_view name);

}  // namespace opsmith
