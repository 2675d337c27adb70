#include "graph/choices.h"

#include <xxhash.h>

namespace opsmith {

uint64_t Choices::take_bytes(uint64_t largest) {
  uint64_t value = 0;
  for (; largest > 0 && !bytes_.empty(); largest >>= 8U) {
    value = (value << 8U) | bytes_.front();
    bytes_ = bytes_.subspan(1);
  }
  return value;
}

uint64_t derive_seed(uint64_t seed, uint64_t index) {
  return XXH3_64bits_withSeed(&index, sizeof index, seed);
}

uint64_t derive_seed(uint64_t seed, std::string_view name) {
  return XXH3_64bits_withSeed(name.data(), name.size(), seed);
}

}  // namespace opsmith
