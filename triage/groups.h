#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "triage/cause.h"

namespace opsmith {

struct Group {
  std::string id;  ///< The same for one cause in every run, and safe as a file name: `wrong-Add-3f09a1c2`.
  Cause cause;
  std::vector<Cause> variants;  ///< Other causes that are put down to the same fault.
  Result example;               ///< The smallest case of `cause`. It keeps no evidence.
  int64_t count = 0;
  double first_seen_seconds = 0;
};

/// Results by cause, in bounded memory: past `limit` groups, new causes share one for each verdict.
class Groups {
 public:
  struct Added {
    const Group& group;
    bool is_example = false;
    Strings retired;  ///< The ids of groups that turned out to be special cases of this one.
  };

  explicit Groups(size_t limit, std::vector<Group> earlier = {})
      : limit_(limit), groups_(std::move(earlier)) {}

  Added add(const Result& result, double seconds);
  size_t size() const { return groups_.size(); }
  /// By verdict, then the most frequent first.
  std::vector<Group> sorted() const;

 private:
  /// Adds a group that takes in all those that its cause explains.
  Added open(Group group);

  size_t limit_;
  std::vector<Group> groups_;
};

}  // namespace opsmith
