#include <algorithm>
#include <inja/inja.hpp>

#include "report/text.h"
#include "report/views.h"

namespace opsmith {
namespace {

using inja::json;

constexpr std::string_view page =
#include "report/page.html.inc"
    ;

const char* tone_of(const Result& result) {
  if (result.fails()) return "bad";
  return result.verdict == Verdict::pass ? "good" : "plain";
}

json case_fields(const Result& result) {
  return {{"name", printable(result.name)},
          {"verdict", to_string(result.verdict)},
          {"tone", tone_of(result)},
          {"reason", printable(result.reason)},
          {"description", printable(result.description)},
          {"input_set", printable(result.input_set)},
          {"replay", printable(result.replay)},
          {"milliseconds", std::to_string(std::lround(result.seconds * 1000))}};
}

json group_rows(const std::vector<Group>& groups) {
  json rows = json::array();
  for (const Group& group : groups) {
    json& row = rows.emplace_back(case_fields(group.example));
    row["id"] = group.id;
    row["cases"] = counted(group.count, "case");
  }
  return rows;
}

/// Failures come first, so that the limit cuts off passes.
json case_rows(const std::vector<Result>& results) {
  constexpr size_t most_rows = 3000;
  json rows = json::array();
  for (const std::string_view tone : {"bad", "plain", "good"}) {
    for (const Result& result : results) {
      if (tone_of(result) == tone && rows.size() < most_rows) rows.push_back(case_fields(result));
    }
  }
  return rows;
}

}  // namespace

std::string report_html(const Summary& summary) {
  const RunInfo& run = summary.run;
  json data = {{"command", run.command},
               {"subject", printable(run.subject())},
               {"profile", printable(run.options.check.profile.name)},
               {"seed", std::to_string(run.seed)},
               {"shard", run.shard.count > 1 ? run.shard.text() : ""},
               {"outcome", printable(summary.outcome())},
               {"tone", summary.exit_status() == 0 ? "good" : "bad"},
               {"duration", duration_text(summary.seconds)},
               {"total", summary.tally.cases},
               {"verdicts", json::array()},
               {"findings", group_rows(summary.findings)},
               {"remarks", group_rows(summary.remarks)},
               {"cases", case_rows(summary.logged)}};
  for (const auto& [verdict, count] : summary.tally.verdicts) {
    data["verdicts"].push_back({{"name", to_string(verdict)},
                                {"count", count},
                                {"tone", tone_of({.verdict = verdict, .generated = true})}});
  }
  inja::Environment environment;
  environment.set_html_autoescape(true);
  environment.set_trim_blocks(true);
  return environment.render(page, data);
}

}  // namespace opsmith
