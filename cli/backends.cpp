#include <memory>

#include "cli/commands.h"
#include "cli/settings.h"
#include "graph/errors.h"
#include "report/log.h"
#include "report/text.h"

namespace opsmith {
namespace {

/// Only starting a backend shows whether it can be used.
std::string state_of(const BackendKind& kind) {
  try {
    return "usable, version " + Backend(BackendSpec::parse(std::string(kind.name))).info().version;
  } catch (const InvalidInput& error) {
    return error.what();
  } catch (const BackendUnavailable& error) {
    return fmt::format("not usable: {}", error.what());
  }
}

std::string kind_text(const BackendKind& kind) {
  std::string text = fmt::format("{}: {}\n{}\n", kind.name, kind.summary, indented(state_of(kind), "  "));
  for (const BackendKind::Option& option : kind.options) {
    text += fmt::format("    {:<9} {}", fmt::format("{}=", option.key), option.meaning);
    if (!option.choices.empty()) text += fmt::format(": {}", fmt::join(option.choices, ", "));
    text += option.usual.empty() ? "\n" : fmt::format(" (default: {})\n", option.usual);
  }
  return text;
}

int backends(const Settings& settings) {
  if (const std::optional<BackendSpec>& spec = settings.run.backend) {
    print(printable(fmt::format("{}: usable, version {}\n", spec->text(), Backend(*spec).info().version)));
  } else {
    for (const BackendKind& kind : backend_kinds()) print(kind_text(kind));
  }
  return 0;
}

}  // namespace

Command backends_command() {
  const auto settings = std::make_shared<Settings>();
  settings->run.backend.reset();
  Command command{
      .name = "backends",
      .summary = "Show which backends can be used, with their versions and options",
      .examples = {"opsmith backends", "opsmith backends --backend onnxruntime:lib=libonnxruntime.so"},
      .run = [settings] { return backends(*settings); }};
  add_options(command, *settings, {Shared::backend});
  command.options.back().help = "Try this one alone";
  return command;
}

}  // namespace opsmith
