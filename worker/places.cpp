#include "worker/places.h"

#include <cstdlib>

namespace opsmith::worker {

namespace fs = std::filesystem;

fs::path locate(const fs::path& relative) {
  std::error_code ignored;
  const fs::path beside = fs::read_symlink("/proc/self/exe", ignored).parent_path().parent_path() / relative;
  return fs::exists(beside, ignored) ? beside : OPSMITH_HOME / relative;
}

fs::path user_cache() {
  if (const char* const cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache != '\0')
    return fs::path(cache) / "opsmith";
  const char* const home = std::getenv("HOME");
  return home != nullptr ? fs::path(home) / ".cache" / "opsmith" : fs::path();
}

}  // namespace opsmith::worker
