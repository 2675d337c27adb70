#include <memory>
#include <ranges>

#include "backends/install.h"
#include "cli/commands.h"
#include "cli/settings.h"
#include "graph/errors.h"
#include "report/log.h"
#include "report/text.h"

namespace opsmith {
namespace {

/// Only starting a backend shows whether it can be used.
std::string state_of(const BackendKind& kind, const Strings& via) {
  try {
    BackendSpec spec = BackendSpec::parse(std::string(kind.name));
    spec.via = via;
    return "usable, version " + Backend(spec).info().version;
  } catch (const InvalidInput& error) {
    return error.what();
  } catch (const BackendUnavailable& error) {
    const bool needs_advice = kind.packages && !std::string_view(error.what()).contains("backends install");
    return fmt::format(
        "not usable: {}{}", error.what(),
        needs_advice ? fmt::format("\nto mend it: opsmith backends install {} --afresh", kind.name) : "");
  }
}

std::string kind_text(const BackendKind& kind, const Strings& via) {
  std::string text =
      fmt::format("{}: {}\n{}\n", kind.name, kind.summary, indented(state_of(kind, via), "  "));
  for (const BackendKind::Option& option : kind.options) {
    text += fmt::format("    {:<15} {}",
                        fmt::format("{}{}=", option.key, option.key.ends_with('.') ? "NAME" : ""),
                        option.meaning);
    if (!option.choices.empty()) text += fmt::format(": {}", fmt::join(option.choices, ", "));
    text += option.usual.empty() ? "\n" : fmt::format(" (default: {})\n", option.usual);
  }
  return text;
}

void print_version(const BackendSpec& spec) {
  for (size_t device = 0; device < std::max<size_t>(spec.via.size(), 1); ++device) {
    print(printable(fmt::format("{}{}: usable, version {}\n", spec.text(),
                                spec.via.empty() ? "" : " via " + spec.via[device],
                                Backend(spec, device).info().version)));
  }
}

struct BackendsSettings : Settings {
  bool names_one = false;
  Strings words;
  bool afresh = false;
};

int backends(const BackendsSettings& settings) {
  const BackendSpec& spec = settings.run.backend.value();
  if (!settings.words.empty()) {
    require(settings.words.size() > 1 && settings.words[0] == "install",
            "say `opsmith backends`, or `opsmith backends install NAME`");
    require(spec.via.empty(), "a backend is installed by running this command on the device itself");
    for (const std::string& name : settings.words | std::views::drop(1)) {
      install(kind_named(name), settings.afresh);
      print_version({.name = std::string(kind_named(name).name)});
    }
  } else if (settings.names_one) {
    print_version(spec);
  } else {
    for (const BackendKind& kind : backend_kinds()) print(kind_text(kind, spec.via));
  }
  return 0;
}

}  // namespace

Command backends_command() {
  using Text = const std::string&;
  const auto settings = std::make_shared<BackendsSettings>();
  Command command{
      .name = "backends",
      .summary = "Show which backends can be used, with their versions and options, or install some",
      .examples = {"opsmith backends", "opsmith backends install tvm xla",
                   "opsmith backends --backend onnxruntime:lib=libonnxruntime.so"},
      .options = {{"action", "install NAME", "Put each in an environment of its own, in your cache",
                   [settings](Text text) { settings->words.push_back(text); }, Times::any},
                  {"--afresh", "", "Install again, and so take the newest release",
                   [settings](Text) { settings->afresh = true; }}},
      .run = [settings] { return backends(*settings); }};
  add_options(command, *settings, {Shared::via, Shared::backend});
  Option& backend = command.options.back();
  backend.help = "Try this one alone";
  backend.set = [settings, set = backend.set](Text text) {
    set(text);
    settings->names_one = true;
  };
  return command;
}

}  // namespace opsmith
