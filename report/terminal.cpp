#include "report/terminal.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdio>
#include <ranges>

#include "report/log.h"
#include "report/matrix.h"
#include "report/speeds.h"
#include "report/sweep.h"
#include "report/text.h"

namespace opsmith {
namespace {

constexpr size_t longest_line = 300;

/// A few items, and a line for those left out.
template <class Item>
std::string listing(const std::vector<Item>& items, size_t most, const auto& text_of) {
  std::string text;
  for (const Item& item : items | std::views::take(most)) text += text_of(item);
  if (items.size() > most) text += fmt::format("  and {} more, in report.html\n", items.size() - most);
  return text;
}

/// Failures that are no findings concern one case each.
std::string cases_text(const Summary& summary, Verdict verdict) {
  constexpr size_t most_cases = 20;
  const std::vector<Result> cases(std::from_range,
                                  summary.logged | std::views::filter([&](const Result& result) {
                                    return result.verdict == verdict && result.known.empty();
                                  }));
  return listing(cases, most_cases, [](const Result& result) {
    const std::string name = result.reason.starts_with(result.name) ? "" : printable(result.name) + ": ";
    return fmt::format("  {}{}\n", name, brief(result.reason, 2 * longest_line));
  });
}

std::string causes_text(const Summary& summary, Verdict verdict) {
  constexpr size_t most_causes = 5;
  const std::vector<Group> causes(std::from_range,
                                  summary.remarks | std::views::filter([&](const Group& group) {
                                    return group.example.verdict == verdict;
                                  }));
  return listing(causes, most_causes, [](const Group& cause) {
    const Result& example = cause.example;
    std::string text =
        fmt::format("  {}{}{}: {}\n", cause.count > 1 ? fmt::format("{} like ", cause.count) : "",
                    printable(example.name),
                    example.generated && !example.description.empty()
                        ? ", " + brief(example.description, longest_line / 3)
                        : "",
                    brief(example.reason, longest_line));
    if (example.fails()) text += fmt::format("    replay: {}\n", printable(example.replay));
    return text;
  });
}

void draw(const std::string& line) {
  // With wrapping off, a narrow terminal cuts the line instead of scrolling.
  (void)std::fputs(("\r\033[K\033[?7l" + line + "\033[?7h").c_str(), stderr);
}

}  // namespace

std::string progress_text(const Progress& progress) {
  const Tally& tally = progress.tally;
  std::string text = duration_text(progress.seconds);
  if (progress.duration) text += " of " + duration_text(progress.duration->count());
  text += progress.planned ? fmt::format(", {}/{} cases", tally.cases, *progress.planned)
                           : ", " + counted(tally.cases, "case");
  if (tally.cases == 0) return text;
  const double rate = static_cast<double>(tally.cases) / progress.seconds;
  text += fmt::format(" ({:.{}f}/s): {}", rate, rate < 10 ? 1 : 0, to_string(tally.verdicts));
  return progress.findings > 0 ? text + "; " + counted(progress.findings, "finding") : text;
}

ProgressLine::~ProgressLine() {
  if (is_drawn_) (void)std::fputs("\r\033[K", stderr);
}

void ProgressLine::show(const Progress& progress) {
  if (verbosity() == Verbosity::quiet) return;
  if (log_is_live()) {
    draw(progress_text(progress));
    is_drawn_ = true;
  } else if (progress.seconds >= next_line_seconds_) {
    log_info(progress_text(progress));
    // Ever rarer, to keep a long run's log short, but often enough for a CI system that ends silent jobs.
    next_line_seconds_ = progress.seconds + std::clamp(progress.seconds / 10, 10.0, 300.0);
  }
}

std::string failure_text(const Group& failure) {
  const Result& example = failure.example;
  std::string text =
      fmt::format("{}: {}\n", to_string(example.verdict), brief(example.description, longest_line));
  text += indented(shortened(example.reason, 4 * longest_line), "  ") + '\n';
  if (example.is_reduced) text += fmt::format("  when:   {}\n", printable(conditions_text(failure.cause)));
  text += "  case:   " + printable(example.name);
  if (!example.input_set.empty()) text += ", input set " + printable(example.input_set);
  if (failure.count > 1) text += fmt::format(" (one of {})", failure.count);
  return text + fmt::format("\n  replay: {}\n", printable(example.replay));
}

std::string closing_text(const Summary& summary, const std::string& own_text) {
  constexpr size_t most_findings = 100;
  std::string text = listing(summary.findings, most_findings, [&](const Group& finding) {
    return fmt::format("\n{}  files:  {}\n", failure_text(finding),
                       printable((summary.folder / "findings" / finding.id).string()));
  });
  for (const auto& [verdict, count] : summary.tally.verdicts) {
    if (verdict == Verdict::pass || is_finding(verdict)) continue;
    const bool is_grouped = verdict == Verdict::unsupported || verdict == Verdict::inconclusive;
    const std::string details = is_grouped ? causes_text(summary, verdict) : cases_text(summary, verdict);
    if (!details.empty()) text += fmt::format("\n{} {}:\n{}", count, to_string(verdict), details);
  }

  if (!summary.mended.empty()) {
    text += fmt::format("\nno longer reproducing, of the known issues:\n{}\n",
                        indented(fmt::to_string(fmt::join(summary.mended, "\n")), "  "));
  }
  text += conformance_table(summary.cells) + sweep_table(summary) + speed_text(summary) + own_text;

  const RunInfo& run = summary.run;
  text += fmt::format("{}{} in {} on {}", text.empty() ? "" : "\n", counted(summary.tally.cases, "case"),
                      duration_text(summary.seconds), printable(run.subject()));
  if (run.options.backend) text += fmt::format(", seed {}", run.seed);
  if (const std::string shard = summary.shard_text(); !shard.empty()) text += ", " + shard;
  if (summary.tally.cases > 0) text += ": " + to_string(summary.tally.verdicts);
  if (!summary.findings.empty()) text += "; " + counted(std::ssize(summary.findings), "finding");
  if (summary.tally.known > 0) text += fmt::format("; {} known", summary.tally.known);
  return text +
         fmt::format("\nresults: {}\n{}\n", printable(summary.folder.string()), printable(summary.outcome()));
}

}  // namespace opsmith
