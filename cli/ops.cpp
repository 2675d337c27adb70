#include <memory>

#include "cli/commands.h"
#include "cli/settings.h"
#include "ops/registry.h"
#include "report/catalogue.h"
#include "report/log.h"

namespace opsmith {
namespace {

struct OpsSettings : Settings {
  const Operator* op = nullptr;
  bool as_json = false;
};

int ops(const OpsSettings& settings) {
  const Operator* const op = settings.op;
  if (settings.as_json) {
    print(operators_json(op != nullptr ? std::span(op, 1) : all_operators(), settings.opset));
  } else {
    print(op != nullptr ? operator_page(*op, settings.opset) : operator_list());
  }
  return 0;
}

}  // namespace

Command ops_command() {
  using Text = const std::string&;
  const auto settings = std::make_shared<OpsSettings>();
  Command command{
      .name = "ops",
      .summary = "List the operators, or describe one",
      .examples = {"opsmith ops", "opsmith ops reduce_sum", "opsmith ops --json"},
      .options = {{"name", "NAME", "An operator, by name or alias",
                   [settings](Text text) { settings->op = &operator_named(text); }},
                  {"--json", "", "Print a JSON document", [settings](Text) { settings->as_json = true; }}},
      .run = [settings] { return ops(*settings); }};
  add_options(command, *settings, {Shared::opset});
  return command;
}

}  // namespace opsmith
