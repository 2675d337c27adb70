#include <charconv>
#include <utility>

#include "baselines/sampler.h"
#include "cli/baseline.h"
#include "cli/values.h"
#include "graph/errors.h"
#include "report/log.h"
#include "report/text.h"
#include "runner/replay.h"

namespace opsmith {
namespace {

/// `2.5` or `2.5%` as 1.025.
double parse_limit(std::string_view text) {
  const std::string_view number = text.substr(0, text.size() - (text.ends_with('%') ? 1 : 0));
  double percent = -1;
  const char* const end = std::to_address(number.end());
  require(std::from_chars(std::to_address(number.begin()), end, percent).ptr == end && percent >= 0 &&
              percent <= 10000,
          "'{}' is not a percentage from 0 to 10000", text);
  return 1 + (percent / 100);
}

Option declare(Timed option, BaselineOptions& options) {
  using Text = const std::string&;
  Criteria& criteria = options.criteria;
  switch (option) {
    case Timed::rounds:
      return {"--rounds", "N",
              fmt::format("Timing rounds; a case in doubt gets more (default: {})", criteria.rounds),
              [&](Text text) { criteria.rounds = static_cast<int>(parse_count(text, 3, 1000)); }};
    case Timed::uncalibrated:
      return {"--uncalibrated", "", "Take no drift out, for a backend that computes on an accelerator",
              [&](Text) { options.calibrates = false; }};
    case Timed::tolerance:
      return {"--tolerance", "PERCENT",
              fmt::format("How much more time a case may take (default: {:.0f})", 100 * (criteria.limit - 1)),
              [&](Text text) { criteria.limit = parse_limit(text); }};
    case Timed::compile_tolerance:
      return {"--compile-tolerance", "PERCENT", "The same for compiling (default: it is only reported)",
              [&](Text text) { criteria.compile_limit = parse_limit(text); }};
  }
  std::unreachable();
}

void log_round(int round, size_t cases) {
  constexpr int every = 10;
  const auto log = round == 1 || round % every == 0 ? log_info : log_detail;
  log(fmt::format("timing round {}: {}", round, counted(static_cast<int64_t>(cases), "graph")));
}

}  // namespace

BaselineOptions TimingSettings::gate_options() {
  if (!timing_words.empty()) plan += ' ' + shell_line(timing_words);
  steady_the_allocator();
  BaselineOptions options = baseline;
  options.shard_count = shard.count;
  options.on_round = log_round;
  return options;
}

void add_options(Command& command, TimingSettings& settings, std::initializer_list<Timed> options) {
  for (const Timed which : options) {
    Option& option = command.options.emplace_back(declare(which, settings.baseline));
    option.set = [&settings, plain = option](const std::string& text) {
      plain.set(text);
      settings.timing_words.push_back(plain.name);
      if (!plain.value.empty()) settings.timing_words.push_back(text);
    };
  }
}

Option baseline_option(std::filesystem::path& file, Times times) {
  return {"--baseline", "FILE", "The baseline file",
          [&file](const std::string& text) {
            require(!text.empty(), "the file's name is empty");
            file = text;
          },
          times};
}

std::string recorded_text(size_t graphs, const std::filesystem::path& file) {
  return fmt::format("Recorded {} in {}.\n", counted(static_cast<int64_t>(graphs), "graph"),
                     printable(file.string()));
}

}  // namespace opsmith
