#include <future>
#include <memory>
#include <random>

#include "cli/commands.h"
#include "cli/reported.h"
#include "cli/values.h"
#include "fuzz/cases.h"
#include "fuzz/guided.h"
#include "fuzz/support.h"
#include "graph/errors.h"
#include "graph/layout.h"
#include "report/log.h"
#include "runner/replay.h"

namespace opsmith {
namespace {

struct FuzzSettings : Settings {
  FuzzRequest request;
  std::optional<uint64_t> cases;
  std::optional<uint64_t> only_case;
  std::optional<std::string> choices;
  bool is_guided = false;
  std::optional<std::filesystem::path> store;
};

uint64_t choose_seed(const FuzzSettings& settings) {
  if (settings.seed) return *settings.seed;
  require(!settings.only_case, "--case needs the --seed of the run that it is from");
  if (const std::optional<Checkpoint> resumed = settings.checkpoint()) return resumed->so_far.run.seed;
  if (settings.shard.count == 1) return std::random_device{}();
  log_info("shards must agree on a seed, so it is 0; give them all one --seed for other cases");
  return 0;
}

int fuzz(FuzzSettings& settings) {
  const bool has_length = settings.cases || settings.run.duration;
  require(!settings.cases || !settings.run.duration, "give --cases or --time, not both");
  require(!(settings.only_case || settings.choices) ||
              (!has_length && settings.shard.count == 1 && !settings.is_guided),
          "--case and --choices run one case, so they do not go with --cases, --time, --shard or --engine");
  require(settings.is_guided || !settings.store, "--engine-corpus goes with --engine libfuzzer");
  require(!settings.is_guided || !settings.resumes,
          "--engine libfuzzer goes on from its corpus, and takes no --resume");

  FuzzRequest& request = settings.request;
  request.opset = settings.opset;
  request.mean_elements = settings.mean_elements.value_or(request.mean_elements);
  if (request.wants_graphs()) {
    // Among millions of drawn graphs, one whose bounds blow up must cost that case and not the run. The rest
    // is for what each thread reserves.
    constexpr int64_t bytes_per_job = int64_t{256} << 20;
    limit_heap((available_memory() / 2) + (bytes_per_job * settings.run.job_count()));
    (void)Generator(request);  // A bad request is refused before the wait.
    std::future<Support> support = std::async(std::launch::async, Support::of, std::cref(settings.run));
    if (support.wait_for(std::chrono::seconds(10)) != std::future_status::ready)
      log_info("finding out what the backend supports, which takes a few minutes once for each build");
    request.support = std::make_shared<const Support>(support.get());
  }
  if (settings.choices)
    return run_reported("fuzz", settings, case_from_choices(request, *settings.choices, settings.run));

  const uint64_t seed = choose_seed(settings);
  settings.seed = seed;
  if (!has_length) settings.cases = default_case_count(request);
  if (!has_length && !settings.cases && !settings.only_case) settings.run.duration = std::chrono::minutes(1);

  settings.plan = fmt::format("{}; cases {}{}", shell_line(request_words(request)),
                              settings.cases.value_or(0), settings.is_guided ? "; libfuzzer" : "");
  CaseSource cases = fuzz_cases(request, seed, settings.cases, settings.run, settings.shard);
  if (const std::optional<uint64_t> index = settings.only_case)
    cases = {.count = 1,
             .make = [make = cases.make, index](uint64_t, Case& subject) { make(*index, subject); }};
  log_info(fmt::format("seed {}", seed));
  if (!settings.is_guided || cases.count == 0) return run_reported("fuzz", settings, cases);
  return run_reported("fuzz", settings, cases.count, [&](const RunOptions& options, Report& report) {
    run_guided(request, derive_seed(seed, settings.shard.index), cases.count,
               settings.store.value_or("opsmith-out/libfuzzer-corpus"), options, report);
    return std::string();
  });
}

void set_layout(Layouts& layouts, const std::string& text) {
  const auto [role, name] =
      text.contains('=') ? parse_assignment(text) : std::pair<std::string, std::string>("working", text);
  const std::map<std::string, std::string*> roles = {{"input", &layouts.input},
                                                     {"working", &layouts.working},
                                                     {"output", &layouts.output},
                                                     {"filter", &layouts.filter}};
  require(roles.contains(role), "'{}' is none of {}", role, fmt::join(roles | std::views::keys, ", "));
  require(roles.at(role)->empty(), "the {} layout is given twice", role);
  parse_layout(name);
  *roles.at(role) = name;
}

std::vector<Option> own_options(FuzzSettings& settings) {
  using Text = const std::string&;
  constexpr uint64_t most_nodes = 10000;
  FuzzRequest& request = settings.request;
  return {
      {"ops", "OP", "One operator to check alone, or several to build graphs around (default: graphs of all)",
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
      {"--layout", "[ROLE=]L",
       "Pack the operator's tensors; ROLE is input, working (default), output or filter",
       [&](Text text) { set_layout(request.layouts, text); }, Times::any},
      {"--nodes", "N", "The size of each graph (default: from 1 to 50)",
       [&](Text text) { request.nodes = static_cast<int64_t>(parse_count(text, 1, most_nodes)); }},
      {"--corpus", "PATH", "Your own graphs, to be varied and grown like the built-in motifs",
       [&](Text text) { request.corpus.emplace_back(text); }, Times::any},
      {"--engine", "NAME", "random (default), or libfuzzer, which is guided by coverage and runs one job",
       [&](Text text) {
         require(text == "random" || text == "libfuzzer", "'{}' is neither random nor libfuzzer", text);
         settings.is_guided = text == "libfuzzer";
       }},
      {"--engine-corpus", "DIR",
       "Where libfuzzer keeps what it has learnt (default: opsmith-out/libfuzzer-corpus)",
       [&](Text text) { settings.store = text; }},
      {"--cases", "N", "How many, over all shards (default: 10 with shapes, 200 with operators alone)",
       [&](Text text) { settings.cases = parse_count(text, 1); }},
      {"--time", "T", "For how long, such as 10m (default: 1m with no operator)",
       [&](Text text) { settings.run.duration = parse_duration(text); }},
      {"--case", "K", "Run case K alone, as a replay line does",
       [&](Text text) { settings.only_case = parse_count(text); }},
      {"--choices", "HEX", "Run one of libfuzzer's cases alone, as a replay line does",
       [&](Text text) { settings.choices = text; }},
  };
}

}  // namespace

Command fuzz_command() {
  const auto settings = std::make_shared<FuzzSettings>();
  Command command{.name = "fuzz",
                  .summary = "Check generated cases: what you give is kept, and the rest is drawn",
                  .examples = {"opsmith fuzz add --shape 677x1474 --shape 677x1474 --dtype float32",
                               "opsmith fuzz softmax --attr axis=-1 --cases 1000",
                               "opsmith fuzz conv --layout nhwc8h8w32c --layout filter=oihw8i32o4i",
                               "opsmith fuzz --time 10m --known known.json"},
                  .options = own_options(*settings),
                  .run = [settings] { return fuzz(*settings); }};
  add_options(command, *settings, {Shared::opset, Shared::mean_elements, Shared::no_reduce, Shared::resume});
  add_run_options(command, *settings);
  return command;
}

}  // namespace opsmith
