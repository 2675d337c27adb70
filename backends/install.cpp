#include "backends/install.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "backends/backend.h"
#include "graph/errors.h"
#include "worker/places.h"
#include "worker/python.h"

namespace opsmith {

void install(const BackendKind& kind, bool afresh) {
  require(!kind.is_users(), "backend {} is your own, so there is nothing to install", kind.name);
  if (!kind.packages) return;
  require(!worker::user_cache().empty(), "there is no cache to install into: set HOME or XDG_CACHE_HOME");
  Strings words = {"/bin/sh", worker::locate("lib/opsmith/install.sh"), afresh ? "afresh" : "once",
                   worker::environment_of(std::string(kind.name)), std::string(kind.packages->python)};
  for (const std::string_view requirement : kind.packages->requirements) words.emplace_back(requirement);
  std::vector<char*> arguments(words.size() + 1);
  std::ranges::transform(words, arguments.begin(), [](std::string& word) { return word.data(); });

  // Unlike a worker it stays in our process group, so that Ctrl-C reaches it.
  pid_t pid = -1;
  int status = -1;
  if (posix_spawn(&pid, arguments[0], nullptr, nullptr, arguments.data(), environ) == 0)
    waitpid(pid, &status, 0);
  if (status != 0) fail<BackendUnavailable>("{} could not be installed; the lines above say why", kind.name);
}

}  // namespace opsmith
