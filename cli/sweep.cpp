#include "baselines/sweep.h"

#include <boost/algorithm/string.hpp>
#include <memory>
#include <set>

#include "cli/baseline.h"
#include "cli/commands.h"
#include "cli/reported.h"
#include "cli/values.h"
#include "graph/errors.h"
#include "graph/layout.h"
#include "runner/replay.h"

namespace opsmith {
namespace {

using Text = const std::string&;

struct SweepSettings : TimingSettings {
  Sweep sweep{.dtypes = {}, .layouts = {}, .backends = {}};
  std::vector<std::pair<std::string, Strings>> backend_options;
  bool updates = false;
};

Strings parts_of(const std::string& text, const char* separator) {
  Strings parts;
  boost::split(parts, text, boost::is_any_of(separator));
  for (std::string& part : parts) boost::trim(part);
  return parts;
}

/// Takes a list such as `a,b`, and keeps each item once.
template <class Item>
auto adding_to(std::vector<Item>& items, auto parse) {
  return [&items, parse](Text list) {
    for (const std::string& part : parts_of(list, ",")) {
      if (Item item = parse(part); !std::ranges::contains(items, item)) items.push_back(std::move(item));
    }
  };
}

/// Takes an item such as `a+b`.
auto for_operands(auto parse) {
  return [parse](Text item) {
    return parts_of(item, "+") | std::views::transform(parse) | std::ranges::to<std::vector>();
  };
}

std::string checked_layout(Text name) {
  if (name != "plain") parse_layout(name);
  return name;
}

/// Each backend with each combination of the options' values.
std::vector<BackendSpec> backends_of(const SweepSettings& settings) {
  std::vector<BackendSpec> backends = settings.sweep.backends;
  if (backends.empty()) backends = Sweep{}.backends;
  for (const auto& [key, values] : settings.backend_options) {
    for (const BackendSpec& backend : std::exchange(backends, {})) {
      for (const std::string& value : values) {
        backends.push_back(BackendSpec::parse(
            fmt::format("{}{}{}={}", backend.text(), backend.options.empty() ? ':' : ',', key, value)));
      }
    }
  }
  std::set<std::string> seen;
  for (BackendSpec& backend : backends) {
    backend.via = settings.run.backend->via;
    // Builds of one backend share their baselines.
    const std::string name = settings.updates ? backend.configuration() : backend.text();
    require(seen.insert(name).second, "backend {} is in the sweep twice", name);
  }
  return backends;
}

int run(SweepSettings& settings) {
  const bool has_baseline = !settings.baseline.file.empty();
  require(has_baseline || !settings.updates, "--update needs --baseline");
  Sweep& sweep = settings.sweep;
  if (sweep.dtypes.empty()) sweep.dtypes = Sweep{}.dtypes;
  if (sweep.layouts.empty()) sweep.layouts = Sweep{}.layouts;
  sweep.backends = backends_of(settings);
  sweep.opset = settings.opset;
  validate(sweep);

  settings.run.backend = sweep.backends.front();
  settings.plan = shell_line(sweep.words());
  for (const BackendSpec& backend : sweep.backends) settings.plan += ' ' + backend.configuration();
  const BaselineOptions options = settings.gate_options();
  Strings replay = settings.timing_words;
  if (has_baseline && !settings.updates) replay.append_range(Strings{"--baseline", options.file});

  return run_reported(
      "sweep", settings, settings.shard.share_of(sweep.size()), [&](const RunOptions& all, Report& report) {
        size_t recorded = 0;
        const SweepAction action = [&](const CaseSource& cases, const RunOptions& one, Sink& sink) {
          if (settings.updates) return void(recorded += update_baseline(cases, one, options, sink));
          (has_baseline ? check_baseline : measure_cases)(cases, one, options, sink);
        };
        run_sweep(sweep, settings.shard, all, replay, action, report);
        return settings.updates ? recorded_text(recorded, options.file) : "";
      });
}

std::vector<Option> own_options(SweepSettings& settings) {
  Sweep& sweep = settings.sweep;
  return {{"op", "OP", "The operator", [&](Text text) { sweep.op = text; }, Times::once},
          {"--shapes", "S,...", "One shape for all operands, or one for each joined by +: 64x64,512x512+512",
           adding_to(sweep.shapes, for_operands([](Text text) { return parse_shape(text); })),
           Times::at_least_once},
          {"--dtypes", "T,...", "Likewise (default: float32)",
           adding_to(sweep.dtypes, for_operands([](Text text) { return parse_dtype(text); })), Times::any},
          {"--layouts", "L,...", "How tensors of rank 4 are stored: plain (default), NHWC, NCHW8c",
           adding_to(sweep.layouts, checked_layout), Times::any},
          {"--attr", "K=V", "An attribute or a constant operand; the others keep their defaults",
           [&](Text text) {
             const auto [name, value] = parse_assignment(text);
             require(sweep.attributes.emplace(name, parse_attribute(value)).second, "{} is given twice",
                     name);
           },
           Times::any},
          {"--backend", "NAME[:key=value,...]", "A compiler; repeat it for more (default: onnxruntime)",
           [&](Text text) { sweep.backends.push_back(BackendSpec::parse(text)); }, Times::any},
          {"--option", "KEY=V,...", "The values of one option of the backends: opt=none,all",
           [&](Text text) {
             const auto [key, values] = parse_assignment(text);
             settings.backend_options.emplace_back(key, parts_of(values, ","));
           },
           Times::any},
          baseline_option(settings.baseline.file, Times::at_most_once),
          {"--update", "", "Record the times in that file, instead of checking against it",
           [&](Text) { settings.updates = true; }}};
}

}  // namespace

Command sweep_command() {
  const auto settings = std::make_shared<SweepSettings>();
  Command command{
      .name = "sweep",
      .summary = "Check and time one operator over lists of shapes, types, layouts and options",
      .examples = {"opsmith sweep add --shapes 64x64,512x512 --dtypes float32,float16 --option opt=none,all",
                   "opsmith sweep conv --shapes 1x32x28x28+32x32x3x3 --layouts plain,NHWC,NCHW8c",
                   "opsmith sweep softmax --shapes 64x1000 --baseline baseline.json --update"},
      .options = own_options(*settings),
      .run = [settings] { return run(*settings); }};
  using enum Shared;
  add_options(command, *settings,
              {Timed::rounds, Timed::uncalibrated, Timed::tolerance, Timed::compile_tolerance});
  add_options(command, *settings,
              {opset, via, profile, shard, jobs, timeout, memory, input_sets, known, out});
  return command;
}

}  // namespace opsmith
