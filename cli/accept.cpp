#include <fmt/format.h>

#include <memory>

#include "cli/commands.h"
#include "report/acceptance.h"
#include "report/log.h"
#include "report/text.h"

namespace opsmith {
namespace {

struct AcceptSettings {
  std::vector<std::filesystem::path> results;
  std::filesystem::path known;
};

int accept_failures(const AcceptSettings& settings) {
  std::vector<KnownIssue> issues;
  for (const std::filesystem::path& folder : settings.results) issues.append_range(failures_in(folder));
  const int64_t added = accept(issues, settings.known);
  print(fmt::format("Added {} to {}.\n", counted(added, "issue"), printable(settings.known.string())));
  return 0;
}

}  // namespace

Command accept_command() {
  using Text = const std::string&;
  const auto settings = std::make_shared<AcceptSettings>();
  return {.name = "accept",
          .summary = "Add a run's failures to a known-issues file, so that --known passes them",
          .examples = {"opsmith accept results --known known.json"},
          .options = {{"results", "DIR", "Results folders",
                       [settings](Text text) { settings->results.emplace_back(text); }, Times::at_least_once},
                      {"--known", "FILE", "The file, which is made if it is missing",
                       [settings](Text text) { settings->known = text; }, Times::once}},
          .run = [settings] { return accept_failures(*settings); }};
}

}  // namespace opsmith
