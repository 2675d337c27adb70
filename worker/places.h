#pragma once

#include <filesystem>

namespace opsmith::worker {

/// One of our files, in the build folder or installation that this code was loaded from.
std::filesystem::path locate(const std::filesystem::path& relative);

/// Our folder in the user's cache. Empty if the user has none.
std::filesystem::path user_cache();

}  // namespace opsmith::worker
