#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

namespace opsmith {

/// How long files took in earlier runs.
class Durations {
 public:
  /// Adds a results folder, or its `results.jsonl`. Throws InvalidInput.
  void read(const std::filesystem::path& results);

  bool empty() const { return records_.empty(); }
  /// The mean over the recorded cases whose paths end most like this one, so that a tree may move.
  std::optional<double> seconds_of(const std::filesystem::path& file) const;

 private:
  struct Record {
    std::filesystem::path file;
    int64_t microseconds = 0;  ///< Whole, so that their sum is the same in any order.
  };
  std::multimap<std::string, Record> records_;  ///< By the file's own name.
};

}  // namespace opsmith
