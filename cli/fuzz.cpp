#include <memory>
#include <random>

#include "cli/commands.h"
#include "cli/reported.h"
#include "cli/values.h"
#include "fuzz/cases.h"
#include "graph/errors.h"
#include "report/log.h"

namespace opsmith {
namespace {

struct FuzzSettings : Settings {
  FuzzRequest request;
  std::optional<uint64_t> cases;
  std::optional<uint64_t> only_case;
};

uint64_t choose_seed(const FuzzSettings& settings) {
  if (settings.seed) return *settings.seed;
  require(!settings.only_case, "--case needs the --seed of the run that it is from");
  if (settings.shard.count == 1) return std::random_device{}();
  log_info("shards must agree on a seed, so it is 0; give them all one --seed for other cases");
  return 0;
}

int fuzz(FuzzSettings& settings) {
  const bool has_length = settings.cases || settings.run.duration;
  require(!settings.cases || !settings.run.duration, "give --cases or --time, not both");
  require(!settings.only_case || (!has_length && settings.shard.count == 1),
          "--case runs one case, so it does not go with --cases, --time or --shard");

  FuzzRequest& request = settings.request;
  request.opset = settings.opset;
  request.mean_elements = settings.mean_elements.value_or(request.mean_elements);
  const uint64_t seed = choose_seed(settings);
  settings.seed = seed;
  if (!has_length) settings.cases = default_case_count(request);
  if (!has_length && !settings.cases) settings.run.duration = std::chrono::minutes(1);

  CaseSource cases = fuzz_cases(request, seed, settings.cases, settings.run, settings.shard);
  if (const std::optional<uint64_t> index = settings.only_case)
    cases = {.count = 1,
             .make = [make = cases.make, index](uint64_t, Case& subject) { make(*index, subject); }};
  log_info(fmt::format("seed {}", seed));
  return run_reported("fuzz", settings, cases);
}

std::vector<Option> own_options(FuzzSettings& settings) {
  using Text = const std::string&;
  FuzzRequest& request = settings.request;
  return {
      {"ops", "OP", "Operators to take turns among (default: all)",
       [&](Text text) { request.operators.push_back(text); }, Times::any},
      {"--shape", "S", "One for each operand in order: 677x1474, or [] for a scalar",
       [&](Text text) { request.shapes.push_back(parse_shape(text)); }, Times::any},
      {"--dtype", "T", "One for each operand in order, or one for all",
       [&](Text text) { request.dtypes.push_back(parse_dtype(text)); }, Times::any},
      {"--attr", "K=V", "An attribute or a constant operand: axis=-1, perm=0,2,1",
       [&](Text text) {
         const auto [name, value] = parse_assignment(text);
         require(request.attributes.emplace(name, parse_attribute(value)).second, "{} is given twice", name);
       },
       Times::any},
      {"--cases", "N", "How many, over all shards (default: 10 with shapes, 200 with operators alone)",
       [&](Text text) { settings.cases = parse_count(text, 1); }},
      {"--time", "T", "For how long, such as 10m (default: 1m with no operator)",
       [&](Text text) { settings.run.duration = parse_duration(text); }},
      {"--case", "K", "Run case K alone, as a replay line does",
       [&](Text text) { settings.only_case = parse_count(text); }},
  };
}

}  // namespace

Command fuzz_command() {
  const auto settings = std::make_shared<FuzzSettings>();
  Command command{.name = "fuzz",
                  .summary = "Check generated cases: what you give is kept, and the rest is drawn",
                  .examples = {"opsmith fuzz add --shape 677x1474 --shape 677x1474 --dtype float32",
                               "opsmith fuzz softmax --attr axis=-1 --cases 1000", "opsmith fuzz --time 10m"},
                  .options = own_options(*settings),
                  .run = [settings] { return fuzz(*settings); }};
  add_options(command, *settings, {Shared::opset, Shared::mean_elements});
  add_run_options(command, *settings);
  return command;
}

}  // namespace opsmith
