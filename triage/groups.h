#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "runner/result.h"

namespace opsmith {

/// Whether the verdict says that the compiler departs from the specification.
bool is_finding(Verdict verdict);

/// What results with one cause have in common: the verdict, the reason without its numbers and names, and for
/// a finding the operators and types.
std::string cause_of(const Result& result);

struct Group {
  std::string id;  ///< The same in every run, and safe as a file name: `wrong-Add-3f09a1c2`.
  Result example;  ///< The smallest case, whatever the order they came in. It keeps no evidence.
  int64_t count = 0;
  double first_seen_seconds = 0;
};

/// Results by cause, in bounded memory: past `limit` groups, new causes share one for each verdict.
class Groups {
 public:
  explicit Groups(size_t limit) : limit_(limit) {}

  const Group& add(const Result& result, double seconds);
  size_t size() const { return groups_.size(); }
  /// By verdict, then the most frequent first.
  std::vector<Group> sorted() const;

 private:
  size_t limit_;
  std::map<std::string, Group> groups_;
};

}  // namespace opsmith
