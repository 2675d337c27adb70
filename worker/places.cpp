#include "worker/places.h"

#include <dlfcn.h>
#include <link.h>

#include <cstdlib>

namespace opsmith::worker {

namespace fs = std::filesystem;

fs::path locate(const fs::path& relative) {
  // This code lies in a program in bin/, or in a library in lib/. The loader has no name for a program.
  Dl_info symbol{};
  void* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&locate), &symbol, &object, RTLD_DL_LINKMAP);
  const std::string_view name = object != nullptr ? static_cast<link_map*>(object)->l_name : "";
  const fs::path own = name.empty() ? fs::read_symlink("/proc/self/exe") : fs::canonical(name);
  return own.parent_path().parent_path() / relative;
}

fs::path user_cache() {
  if (const char* const cache = std::getenv("XDG_CACHE_HOME"); cache != nullptr && *cache != '\0')
    return fs::path(cache) / "opsmith";
  const char* const home = std::getenv("HOME");
  return home != nullptr ? fs::path(home) / ".cache" / "opsmith" : fs::path();
}

}  // namespace opsmith::worker
