#include "cli/command.h"

#include <CLI/CLI.hpp>

#include "graph/errors.h"
#include "graph/names.h"
#include "report/log.h"

namespace opsmith {
namespace {

bool is_positional(const Option& option) { return !option.name.starts_with('-'); }

void declare(CLI::App& app, const Option& option) {
  if (option.value.empty()) {
    app.add_flag(option.name, option.help)->disable_flag_override();
    return;
  }
  CLI::Option* const declared =
      app.add_option(option.name, CLI::callback_t{}, option.help)->type_name(option.value);
  declared->required(option.times == Times::once || option.times == Times::at_least_once);
  if (option.times != Times::any && option.times != Times::at_least_once) return;
  // One value at each occurrence, so that `--shape [2,3]` is not split as a list.
  declared->take_all();
  if (is_positional(option)) declared->expected(0, CLI::detail::expected_max_vector_size)->allow_extra_args();
}

void declare(CLI::App& app, const Command& command) {
  for (const Option& option : command.options) declare(app, option);
  if (command.run) {
    CLI::Option* const verbose = app.add_flag("-v,--verbose", "Log every case");
    app.add_flag("-q,--quiet", "Log only errors")->excludes(verbose);
  } else {
    app.require_subcommand(0, 1)->prefix_command();  // What is left over is a misspelt command.
  }
  for (const Command& inner : command.subcommands) {
    CLI::App& declared = *app.add_subcommand(inner.name, inner.summary);
    declare(*declared.prefix_command(false), inner);
  }
  app.footer(command.examples.empty() ? ""
                                      : fmt::format("EXAMPLES:\n  {}", fmt::join(command.examples, "\n  ")));
}

void apply(const CLI::App& app, const Option& option) {
  const std::string name = option.name.substr(option.name.find(',') + 1);
  for (const std::string& value : app.get_option(name)->results()) {
    try {
      option.set(value);
    } catch (const InvalidInput& error) {
      if (is_positional(option)) throw;
      fail("{}: {}", name, error.what());
    }
  }
}

int run(const CLI::App& app, const Command& command) {
  if (command.run) {
    if (app.count("--verbose") > 0) start_log(Verbosity::verbose);
    if (app.count("--quiet") > 0) start_log(Verbosity::quiet);
    for (const Option& option : command.options) apply(app, option);
    return command.run();
  }
  std::vector<std::string_view> names;
  for (const Command& inner : command.subcommands) names.emplace_back(inner.name);
  if (const std::vector<std::string> rest = app.remaining(); !rest.empty()) {
    fail("'{}' is not a command (there are {}){}", rest.front(), fmt::join(names, ", "),
         did_you_mean(rest.front(), names));
  }
  for (const Command& inner : command.subcommands) {
    if (app.got_subcommand(inner.name)) return run(*app.get_subcommand(inner.name), inner);
  }
  fail("give a command: {}; --help says what each does", fmt::join(names, ", "));
}

}  // namespace

int dispatch(const Command& program, std::span<char*> arguments) {
  CLI::App app(program.summary, program.name);
  app.set_version_flag("--version", program.name + " " OPSMITH_VERSION);
  app.get_formatter()->column_width(36);
  app.get_formatter()->enable_footer_formatting(false);
  declare(app, program);
  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::Success& help_or_version) {
    return app.exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    fail("{}; see --help", error.what());
  }
  return run(app, program);
}

}  // namespace opsmith
