#pragma once

#include <filesystem>

namespace opsmith::worker {

/// One of our files: in the tree that holds the running program, or else in the one that we were built in.
std::filesystem::path locate(const std::filesystem::path& relative);

/// Our folder in the user's cache. Empty if the user has none.
std::filesystem::path user_cache();

}  // namespace opsmith::worker
