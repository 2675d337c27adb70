#include <algorithm>
#include <memory>

#include "baselines/akg_csv.h"
#include "cli/baseline.h"
#include "graph/errors.h"
#include "report/folder.h"
#include "report/log.h"
#include "report/speeds.h"
#include "report/text.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;
using Text = const std::string&;

struct FileSettings {
  fs::path baseline;
  fs::path csv;
  std::vector<fs::path> graphs;
  std::string machine = "AKG's GPU";
  std::string backend = "akg";
  Strings patterns;
};

int import_csv(const FileSettings& settings) {
  const fs::path beside = settings.csv.has_parent_path() ? settings.csv.parent_path() : ".";
  const Imported imported =
      read_akg_csv(settings.csv, find_models(settings.graphs.empty() ? std::vector{beside} : settings.graphs),
                   settings.machine, settings.backend);
  append_baselines(settings.baseline, imported.baselines);
  print(fmt::format("Imported {} into {}, for {} on {}.\n", counted(std::ssize(imported.baselines), "kernel"),
                    printable(settings.baseline.string()), printable(settings.backend),
                    printable(settings.machine)));
  if (imported.by_name > 0)
    print(fmt::format("Kept by name alone, for want of a graph of their own: {}.\n",
                      counted(imported.by_name, "row")));
  if (imported.untimed > 0)
    print(fmt::format("Left out, for want of a time: {}.\n", counted(imported.untimed, "row")));
  return 0;
}

Baselines chosen_series(const FileSettings& settings) {
  require(fs::exists(settings.baseline), "{} does not exist", settings.baseline.string());
  Baselines baselines = read_baselines(settings.baseline);
  if (settings.patterns.empty()) return baselines;
  std::erase_if(baselines, [&](const auto& series) {
    return std::ranges::none_of(settings.patterns,
                                [&](Text part) { return series.second.name.contains(part); });
  });
  require(!baselines.empty(), "no case in {} has {} in its name", settings.baseline.string(),
          fmt::join(settings.patterns, " or "));
  return baselines;
}

int export_csv(const FileSettings& settings) {
  const std::string text = history_csv(chosen_series(settings));
  std::error_code ignored;
  require(!fs::equivalent(settings.csv, settings.baseline, ignored),
          "--output would replace the baseline file");
  settings.csv.empty() ? print(text) : write_file(settings.csv, text);
  return 0;
}

}  // namespace

std::vector<Command> baseline_file_commands() {
  const auto settings = std::make_shared<FileSettings>();
  const Option file = baseline_option(settings->baseline);
  const Option cases = {"cases", "TEXT", "Only the cases with one of these in their names",
                        [settings](Text text) { settings->patterns.push_back(text); }, Times::any};
  return {
      {.name = "import",
       .summary = "Add the times in AKG's profiling_base.csv to a baseline file",
       .examples = {"opsmith baseline import networks/profiling_base.csv --baseline baseline.json"},
       .options = {{"csv", "CSV", "AKG's file", [settings](Text text) { settings->csv = text; }, Times::once},
                   {"paths", "PATH", "The graphs that it names (default: its own folder)",
                    [settings](Text text) { settings->graphs.emplace_back(text); }, Times::any},
                   file,
                   {"--machine", "NAME", "Where the times were taken (default: AKG's GPU)",
                    [settings](Text text) { settings->machine = text; }},
                   {"--backend", "NAME[:key=value,...]", "What they were taken on (default: akg)",
                    [settings](Text text) { settings->backend = BackendSpec::parse(text).configuration(); }}},
       .run = [settings] { return import_csv(*settings); }},
      {.name = "export",
       .summary = "Write a baseline file's history as CSV",
       .examples = {"opsmith baseline export --baseline baseline.json --output history.csv"},
       .options = {cases,
                   file,
                   {"--output", "FILE", "Where to (default: standard output)",
                    [settings](Text text) { settings->csv = text; }}},
       .run = [settings] { return export_csv(*settings); }},
      {.name = "show",
       .summary = "Print a baseline file's history",
       .examples = {"opsmith baseline show softmax --baseline baseline.json"},
       .options = {cases, file},
       .run = [settings] {
         print(history_text(chosen_series(*settings)));
         return 0;
       }}};
}

}  // namespace opsmith
