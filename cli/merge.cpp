#include "report/merge.h"

#include <memory>

#include "cli/commands.h"
#include "cli/settings.h"
#include "report/log.h"
#include "report/terminal.h"

namespace opsmith {

Command merge_command() {
  const auto settings = std::make_shared<Settings>();
  Command command{.name = "merge",
                  .summary = "Join the results of a run's shards, and exit as that run would have",
                  .examples = {"opsmith merge shards/* --out results"},
                  .options = {{"results", "DIR", "The results folder of each shard",
                               [settings](const std::string& text) { settings->paths.emplace_back(text); },
                               Times::at_least_once}},
                  .run = [settings] {
                    const Summary summary = merge_results(settings->paths, settings->out);
                    print(closing_text(summary));
                    return summary.exit_status();
                  }};
  add_options(command, *settings, {Shared::out});
  return command;
}

}  // namespace opsmith
