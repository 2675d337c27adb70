#include "report/contents.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "baselines/decision.h"
#include "report/drawing.h"
#include "report/matrix.h"
#include "report/speeds.h"
#include "report/sweep.h"
#include "report/text.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

constexpr size_t most_rows = 3000;

const char* tone_of(const Result& result) {
  if (result.fails()) return "bad";
  return result.verdict == Verdict::pass ? "good" : "plain";
}

const char* tone_of(Verdict verdict) { return tone_of({.verdict = verdict, .generated = true}); }

Json case_fields(const Result& result) {
  return {{"name", printable(result.name)},
          {"verdict", to_string(result.verdict)},
          {"tone", tone_of(result)},
          {"reason", printable(result.reason)},
          {"description", printable(result.description)},
          {"input_set", printable(result.input_set)},
          {"replay", printable(result.replay)},
          {"milliseconds", std::to_string(std::lround(result.seconds * 1000))}};
}

Json group_fields(const Group& group) {
  Json fields = case_fields(group.example);
  fields.update({{"id", group.id}, {"cases", counted(group.count, "case")}});
  return fields;
}

/// The one that exposing showed, else the one that made the wrong tensor, else the only one.
std::optional<size_t> guilty_node(const Graph& graph, const Result& example) {
  if (example.suspect && *example.suspect < graph.nodes.size()) return example.suspect;
  for (const Output& output : graph.outputs) {
    const int32_t producer = graph.values[output.value].producer;
    if (example.mismatch && output.name == example.mismatch->tensor && producer >= 0) return producer;
  }
  return graph.nodes.size() == 1 ? std::optional<size_t>(0) : std::nullopt;
}

Json finding_fields(const Group& finding, const fs::path& results) {
  constexpr uintmax_t most_drawn_bytes = 8 << 20;
  const Result& example = finding.example;
  Json fields = group_fields(finding);
  fields["when"] = example.is_reduced ? printable(conditions_text(finding.cause)) : "";
  if (const std::optional<Mismatch>& wrong = example.mismatch) {
    fields["mismatch"] = {{"element", printable(fmt::format("{}{}", wrong->tensor, wrong->index))},
                          {"got", printable(wrong->got)},
                          {"allowed", printable(wrong->allowed)},
                          {"count", wrong->count}};
  }
  const fs::path file = results / "findings" / finding.id / "graph.json";
  std::error_code missing;
  if (fs::file_size(file, missing) > most_drawn_bytes) return fields;
  try {
    const Graph graph = read_model(file).graph;
    fields["drawing"] = graph_drawing(graph, guilty_node(graph, example));
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): it goes without a picture.
  }
  return fields;
}

Json timing_fields(const Result& result) {
  Json fields = case_fields(result);
  for (const char* key : {"run", "compile", "baseline", "change", "compile_change", "visible"})
    fields[key] = "";
  fields["is_faster"] = false;
  if (!result.speed) return fields;
  const Speed& speed = *result.speed;
  fields.update(
      {{"run", time_text(speed.now.measurement.run.seconds)},
       {"compile", time_text(speed.now.measurement.compile.seconds)},
       {"plots", {history_plot(speed, &Measurement::run), history_plot(speed, &Measurement::compile)}}});
  if (!speed.change) return fields;
  fields.update({{"baseline", time_text(speed.history.back().measurement.run.seconds)},
                 {"change", percent_text(speed.change->run)},
                 {"compile_change", speed.change->compile > 0 ? percent_text(speed.change->compile) : ""},
                 {"visible", percent_text(speed.change->visible)},
                 {"is_faster", speed.change->is_faster}});
  return fields;
}

Json sweep_fields(const Summary& summary) {
  Json sweep = {{"columns", Json::array()}, {"rows", Json::array()}};
  for (const auto& [result, status, log] : sweep_rows(summary) | std::views::take(most_rows)) {
    sweep["columns"] = Strings(std::from_range, result->parameters | std::views::keys);
    sweep["rows"]
        .emplace_back(timing_fields(*result))
        .update({{"values", Strings(std::from_range, result->parameters | std::views::values |
                                                         std::views::transform(printable))},
                 {"status", status},
                 {"log", log.string()}});
  }
  return sweep;
}

Json matrix_fields(const std::vector<Cell>& cells) {
  std::map<std::string, std::map<DType, Json>> rows;
  std::set<DType> used;
  for (const Cell& cell : cells) {
    if (!cell.decisive) continue;
    used.insert(cell.dtype);
    rows[cell.op][cell.dtype] = {
        {"mark", mark_of(cell)},
        {"tone", tone_of(cell.decisive->verdict)},
        {"label", printable(fmt::format("{} {}: {}\n{}", cell.op, cell.dtype, to_string(cell.verdicts),
                                        cell.decisive->reason))}};
  }
  const auto types = all_dtypes() | std::views::transform(&DTypeInfo::dtype);
  std::vector<DType> columns;
  std::ranges::copy_if(types, std::back_inserter(columns), [&](DType dtype) { return used.contains(dtype); });
  Json matrix = {{"columns", Strings(std::from_range, columns | std::views::transform(short_name))},
                 {"rows", Json::array()}};
  for (auto& [op, row] : rows) {
    Json& line = matrix["rows"].emplace_back(Json{{"op", printable(op)}, {"cells", Json::array()}});
    for (const DType dtype : columns)
      line["cells"].push_back(row.contains(dtype) ? row[dtype]
                                                  : Json{{"mark", ""}, {"tone", ""}, {"label", ""}});
  }
  return matrix;
}

/// Failures come first, so that the limit cuts off passes.
Json case_rows(const std::vector<Result>& results) {
  Json rows = Json::array();
  for (const std::string_view tone : {"bad", "plain", "good"}) {
    for (const Result& result : results) {
      if (tone_of(result) == tone && rows.size() < most_rows) rows.push_back(case_fields(result));
    }
  }
  return rows;
}

Json list_of(auto&& items, const auto& fields_of) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(fields_of(item));
  return list;
}

}  // namespace

Json page_contents(const Summary& summary) {
  constexpr size_t most_plotted = 500;
  const RunInfo& run = summary.run;
  const std::vector<const Result*> timed = timed_results(summary);
  return {
      {"command", printable(run.command)},
      {"subject", printable(run.subject())},
      {"profile", printable(run.options.check.profile.name)},
      {"seed", std::to_string(run.seed)},
      {"shard", summary.shard_text()},
      {"outcome", printable(summary.outcome())},
      {"tone", summary.exit_status() == 0 ? "good" : "bad"},
      {"duration", duration_text(summary.seconds)},
      {"total", summary.tally.cases},
      {"known", summary.tally.known},
      {"verdicts", list_of(summary.tally.verdicts,
                           [](const auto& counted_verdict) -> Json {
                             const auto [verdict, count] = counted_verdict;
                             return {
                                 {"name", to_string(verdict)}, {"count", count}, {"tone", tone_of(verdict)}};
                           })},
      {"findings", list_of(summary.findings,
                           [&](const Group& finding) { return finding_fields(finding, summary.folder); })},
      {"remarks", list_of(summary.remarks, group_fields)},
      {"mended", list_of(summary.mended, printable)},
      {"overview", speed_overview(summary)},
      {"timed", timed.size()},
      {"timings", list_of(timed | std::views::take(most_plotted),
                          [](const Result* result) { return timing_fields(*result); })},
      {"sweep", sweep_fields(summary)},
      {"matrix", matrix_fields(summary.cells)},
      {"cases", case_rows(summary.logged)}};
}

}  // namespace opsmith
