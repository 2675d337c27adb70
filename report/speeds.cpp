#include "report/speeds.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "baselines/decision.h"
#include "report/text.h"

namespace opsmith {

std::vector<const Result*> timed_results(const Summary& summary) {
  std::vector<const Result*> timed;
  for (const Result& result : summary.logged) {
    if (result.speed) timed.push_back(&result);
  }
  std::ranges::stable_sort(timed, {}, [](const Result* result) {
    const Change change = result->speed->change.value_or(Change{});
    return std::tuple(!result->fails(), result->verdict == Verdict::pass, !change.is_faster,
                      -std::abs(std::log(change.run)));
  });
  return timed;
}

Strings speed_overview(const Summary& summary) {
  std::vector<Change> changes;
  for (const Result* result : timed_results(summary)) {
    if (result->speed->change) changes.push_back(*result->speed->change);
  }
  if (changes.empty()) return {};
  const auto typical = [&](double Change::* ratio) {
    double sum = 0;
    int count = 0;
    for (const Change& change : changes) {
      if (change.*ratio <= 0) continue;
      sum += std::log(change.*ratio);
      ++count;
    }
    return count > 0 ? percent_text(std::exp(sum / count)) : "not known";
  };
  std::ranges::sort(changes, {}, &Change::visible);
  return {
      fmt::format("Over {}, run time is {} and compile time {}, after {} of machine drift.",
                  counted(std::ssize(changes), "case"), typical(&Change::run), typical(&Change::compile),
                  typical(&Change::drift)),
      fmt::format("A slowdown of {} would have shown in the median case, and {} in the noisiest.",
                  percent_text(changes[changes.size() / 2].visible), percent_text(changes.back().visible))};
}

std::string speed_text(const Summary& summary) {
  constexpr size_t most_listed = 20;
  std::vector<const Result*> faster = timed_results(summary);
  std::erase_if(faster,
                [](const Result* result) { return !result->speed->change.value_or(Change{}).is_faster; });
  std::string text = faster.empty() ? "" : fmt::format("\n{} faster:\n", faster.size());
  for (const Result* result : faster | std::views::take(most_listed))
    text += fmt::format("  {}: {}\n", printable(result->name), percent_text(result->speed->change->run));
  const Strings overview = speed_overview(summary);
  return overview.empty() ? text : fmt::format("{}\n{}\n", text, fmt::join(overview, "\n"));
}

std::string history_text(const Baselines& baselines) {
  std::multimap<std::string, std::string> by_name;
  for (const auto& [key, series] : baselines) {
    std::vector<Strings> rows = {{"date", "version", "run", "change", "noise", "compile", "rounds", ""}};
    for (const Measurement* before = nullptr; const BaselineEntry& entry : series.history) {
      const Measurement& now = entry.measurement;
      rows.push_back({entry.date, entry.version, time_text(now.run.seconds),
                      before != nullptr ? percent_text(ratio_without_drift(now, *before)) : "",
                      fmt::format("{:.1f}%", 100 * now.run.noise),
                      now.compile.seconds > 0 ? time_text(now.compile.seconds) : "",
                      std::to_string(now.rounds), entry.note});
      before = &now;
    }
    by_name.emplace(series.name,
                    fmt::format("{}\n  {} on {}\n{}", printable(series.name), printable(key.backend),
                                printable(key.machine), aligned(rows, "  ")));
  }
  return fmt::to_string(fmt::join(by_name | std::views::values, "\n"));
}

std::string history_csv(const Baselines& baselines) {
  std::string text = "case,graph,backend,machine,date,version,run_us,run_noise,compile_us,rounds,note\r\n";
  for (const auto& [key, series] : baselines) {
    for (const auto& [date, version, measurement, note] : series.history) {
      text +=
          fmt::format("{},{},{},{},{},{},{},{:.2g},{},{},{}\r\n", csv_cell(series.name), csv_cell(key.graph),
                      csv_cell(key.backend), csv_cell(key.machine), csv_cell(date), csv_cell(version),
                      microseconds_cell(measurement.run.seconds), measurement.run.noise,
                      microseconds_cell(measurement.compile.seconds), measurement.rounds, csv_cell(note));
    }
  }
  return text;
}

std::string microseconds_cell(double seconds) {
  return seconds > 0 ? fmt::format("{:.3f}", seconds * 1e6) : "";
}

}  // namespace opsmith
