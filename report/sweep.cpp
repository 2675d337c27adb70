#include "report/sweep.h"

#include <fmt/format.h>

#include <ranges>

#include "baselines/decision.h"
#include "report/speeds.h"
#include "report/text.h"

namespace opsmith {
namespace {

Measurement measurement_of(const Result& result) {
  return result.speed ? result.speed->now.measurement : Measurement{};
}

}  // namespace

std::vector<SweepRow> sweep_rows(const Summary& summary) {
  std::vector<SweepRow> rows;
  for (const Result& result : summary.logged) {
    if (result.parameters.empty()) continue;
    rows.push_back({&result,
                    std::string(result.verdict == Verdict::unsupported ? "skip" : to_string(result.verdict)),
                    fmt::format("sweep-logs/{}.txt", rows.size() + 1)});
  }
  return rows;
}

std::string sweep_table(const Summary& summary) {
  constexpr size_t longest_comment = 80;
  std::vector<Strings> lines;
  for (const auto& [result, status, log] : sweep_rows(summary)) {
    if (lines.empty()) {
      lines.emplace_back(std::from_range, result->parameters | std::views::keys)
          .append_range(Strings{"status", "run", "compile", "comment"});
    }
    const auto time = [&](const Estimate& of) { return result->speed ? time_text(of.seconds) : ""; };
    const bool says_only_times = result->verdict == Verdict::pass && result->speed && !result->speed->change;
    lines.emplace_back(std::from_range, result->parameters | std::views::values)
        .append_range(Strings{status, time(measurement_of(*result).run),
                              time(measurement_of(*result).compile),
                              says_only_times ? "" : shortened(result->reason, longest_comment)});
  }
  return lines.empty() ? "" : '\n' + aligned(lines, "");
}

std::string sweep_csv(const Summary& summary) {
  std::string text;
  for (const auto& [result, status, log] : sweep_rows(summary)) {
    if (text.empty()) {
      text = fmt::format("{},status,run_us,run_noise,compile_us,comment,log\r\n",
                         fmt::join(result->parameters | std::views::keys, ","));
    }
    const Measurement now = measurement_of(*result);
    text += fmt::format(
        "{},{},{},{},{},{},{}\r\n",
        fmt::join(result->parameters | std::views::values | std::views::transform(csv_cell), ","), status,
        microseconds_cell(now.run.seconds), result->speed ? fmt::format("{:.2g}", now.run.noise) : "",
        microseconds_cell(now.compile.seconds), csv_cell(result->reason), log.string());
  }
  return text;
}

std::string sweep_log(const Result& result) {
  std::string text = fmt::format("{}\ngraph:   {}\nverdict: {}\nreason:  {}\nreplay:  {}\n", result.name,
                                 result.description, to_string(result.verdict), result.reason, result.replay);
  if (!result.speed) return printable(text);
  BaselineSeries series{"timings, this run last", result.speed->history};
  series.history.push_back(result.speed->now);
  return printable(text) + '\n' + history_text({{result.speed->key, series}});
}

}  // namespace opsmith
