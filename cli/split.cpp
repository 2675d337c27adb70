#include <memory>

#include "cli/commands.h"
#include "cli/settings.h"
#include "report/log.h"

namespace opsmith {

Command split_command() {
  const auto settings = std::make_shared<Settings>();
  Command command{.name = "split",
                  .summary = "Print the files of one shard, one a line",
                  .examples = {"opsmith split corpus --shard 0/4"},
                  .run = [settings] {
                    std::string lines;
                    for (const std::filesystem::path& file : settings->files()) lines += file.string() + '\n';
                    print(lines);
                    return 0;
                  }};
  add_options(command, *settings,
              {Shared::paths, Shared::dim, Shared::jobs, Shared::split, Shared::durations, Shared::shard});
  command.options.back().times = Times::once;
  return command;
}

}  // namespace opsmith
