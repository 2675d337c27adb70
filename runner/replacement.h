#pragma once

#include <filesystem>
#include <string_view>

#include "worker/posix.h"

namespace opsmith {

/// The sole right to replace a file, among all processes that ask this way. The draft of the new file is
/// itself the lock, so nothing is left lying beside the file. Failure throws std::system_error.
class Replacement {
 public:
  /// Waits for its turn. A symbolic link is followed, and missing folders are made.
  explicit Replacement(const std::filesystem::path& path);
  Replacement(const Replacement&) = delete;
  Replacement& operator=(const Replacement&) = delete;
  ~Replacement();

  /// Gives the file these contents in one step, and keeps its permissions.
  void commit(std::string_view contents);

 private:
  template <class Result>
  Result checked(Result result) const {
    return worker::checked(result, failure_.c_str());
  }

  std::string failure_;
  std::filesystem::path path_;
  std::filesystem::path draft_;
  worker::Descriptor file_;
  bool committed_ = false;
};

}  // namespace opsmith
