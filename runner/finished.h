#pragma once

#include <cstdint>
#include <set>

namespace opsmith {

/// The positions in a source whose results are in. Jobs finish nearly in order, so this stays small.
struct Finished {
  uint64_t all_below = 0;
  std::set<uint64_t> others;

  bool contains(uint64_t position) const { return position < all_below || others.contains(position); }

  void add(uint64_t position) {
    others.insert(position);
    while (others.erase(all_below) > 0) ++all_below;
  }
};

}  // namespace opsmith
