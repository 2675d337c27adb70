#include "report/stored.h"

#include <nlohmann/json.hpp>

#include "baselines/json.h"
#include "graph/errors.h"
#include "report/folder.h"
#include "report/json.h"
#include "runner/json_files.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

/// What earlier releases did not write keeps its default.
void read_if_there(const Json& fields, const char* key, auto& value) {
  if (fields.contains(key) && !fields[key].is_null()) fields[key].get_to(value);
}

Verdict verdict_in(const Json& fields) { return parse_verdict(fields.at("verdict").get<std::string>()); }

VerdictCounts read_counts(const Json& fields) {
  VerdictCounts counts;
  for (const auto& [name, count] : fields.items()) counts[parse_verdict(name)] = count;
  return counts;
}

Result read_case(const Json& fields) {
  Result result{.name = fields.at("case"),
                .verdict = verdict_in(fields),
                .reason = fields.at("reason"),
                .replay = fields.at("replay"),
                .description = fields.at("description"),
                .ops = fields.at("ops"),
                .nodes = fields.at("nodes"),
                .elements = fields.at("elements")};
  read_if_there(fields, "input_set", result.input_set);
  read_if_there(fields, "known", result.known);
  result.generated = !fields.value("fails", true);  // Which matters only to whether it fails.
  if (fields.contains("suspect")) result.suspect = fields["suspect"];
  if (fields.contains("mismatch")) {
    const Json& wrong = fields["mismatch"];
    result.mismatch = {wrong.at("tensor"), wrong.at("index"), wrong.at("got"), wrong.at("allowed"),
                       wrong.at("count")};
  }
  return result;
}

Result read_result(const Json& fields) {
  Result result = read_case(fields);
  result.seconds = fields.at("seconds");
  read_if_there(fields, "compile_seconds", result.compile_seconds);
  read_if_there(fields, "run_seconds", result.run_seconds);
  read_if_there(fields, "device_seconds", result.device_seconds);
  read_if_there(fields, "failure_seconds", result.failure_seconds);
  read_if_there(fields, "backend_cpu_seconds", result.backend_cpu_seconds);
  if (fields.contains("speed")) result.speed = std::make_shared<const Speed>(read_speed(fields["speed"]));
  const Json parameters = fields.value("parameters", Json::object());
  for (const auto& [name, value] : parameters.items()) result.parameters.emplace_back(name, value);
  return result;
}

Group read_group(const Json& fields) {
  Group group{.id = fields.at("id"),
              .cause = read_cause(fields.at("causes").at(0)),
              .example = read_case(fields),
              .count = fields.at("count"),
              .first_seen_seconds = fields.at("first_seen_seconds")};
  group.example.is_reduced = fields.at("reduced");
  for (size_t i = 1; i < fields["causes"].size(); ++i)
    group.variants.push_back(read_cause(fields["causes"][i]));
  return group;
}

Cell read_cell(const Json& fields) {
  return {.op = fields.at("op"),
          .dtype = parse_dtype(fields.at("dtype").get<std::string>()),
          .opset = fields.at("opset"),
          .verdicts = read_counts(fields.at("verdicts")),
          .worst_ulp = fields.at("worst_ulp").is_null() ? INFINITY : fields["worst_ulp"].get<double>(),
          .decisive = Result{
              .verdict = verdict_in(fields), .reason = fields.at("reason"), .replay = fields.at("replay")}};
}

RunInfo read_run(const Json& fields) {
  RunInfo run{.command = fields.at("command"),
              .seed = fields.at("seed"),
              .shard = Shard::parse(fields.at("shard").get<std::string>()),
              .backend_version = fields.at("backend_version")};
  const Json& backend = fields.at("backend");
  run.options.backend = backend.is_null() ? std::nullopt : std::optional(BackendSpec::parse(backend));
  run.options.check.profile.name = fields.at("profile");
  run.options.check.compile_only = fields.at("compile_only");
  read_if_there(fields, "input_sets", run.options.check.input_sets);
  read_if_there(fields, "plan", run.plan);
  return run;
}

Tally read_tally(const Json& fields) {
  Tally tally{.cases = fields.at("cases"),
              .verdicts = read_counts(fields.at("verdicts")),
              .backend_seconds = fields.at("backend_seconds"),
              .backend_cpu_seconds = fields.at("backend_cpu_seconds")};
  for (const Json& accepted : fields.at("known")) tally.known += accepted.get<int64_t>();
  tally.graphs = fields.value("graphs", tally.cases - tally.count(Verdict::invalid));
  tally.nodes = fields.at("mean_nodes").get<double>() * static_cast<double>(tally.graphs);
  tally.elements = fields.at("mean_elements").get<double>() * static_cast<double>(tally.graphs);
  return tally;
}

void read_totals(const Json& fields, Summary& summary) {
  require(fields.at("format") == 1, "it has format {}, and this release reads format 1",
          fields["format"].dump());
  summary.run = read_run(fields);
  summary.tally = read_tally(fields);
  fields.at("known").get_to(summary.known);
  fields.at("no_longer_reproduce").get_to(summary.mended);
  fields.at("seconds").get_to(summary.seconds);
  fields.at("harness_cpu_seconds").get_to(summary.harness_cpu_seconds);
  fields.at("peak_memory_bytes").get_to(summary.peak_memory_bytes);
  if (const Json& peak = fields.at("peak_worker_memory_bytes"); !peak.is_null())
    summary.peak_worker_memory_bytes = peak;
  for (const Json& remark : fields.value("remarks", Json::array()))
    summary.remarks.push_back(read_group(remark));
}

void read_findings(Summary& summary) {
  // Archives may leave an empty folder out.
  if (!fs::is_directory(summary.folder / "findings")) return;
  for (const fs::path& folder : fs::directory_iterator(summary.folder / "findings")) {
    if (!fs::exists(folder / "finding.json")) continue;
    read_json_file(folder / "finding.json", [&](const Json& fields) {
      summary.findings.emplace_back(read_group(fields)).id = folder.filename();
    });
  }
  std::ranges::sort(summary.findings, {}, &Group::id);
}

}  // namespace

std::optional<Checkpoint> read_checkpoint(const fs::path& folder) {
  if (!fs::exists(folder / checkpoint_name)) return std::nullopt;
  Checkpoint checkpoint;
  Summary& so_far = checkpoint.so_far;
  so_far.folder = folder;
  read_json_file(folder / checkpoint_name, [&](const Json& fields) {
    read_totals(fields, so_far);
    fields.at("failures").get_to(so_far.tally.failures);
    for (const Json& finding : fields.at("findings")) so_far.findings.push_back(read_group(finding));
    checkpoint.finished = {fields.at("all_below"), fields.at("others")};
    checkpoint.log_bytes = fields.at("log_bytes");
  });
  const fs::path log = folder / "results.jsonl";
  std::error_code error;
  require(fs::file_size(log, error) >= checkpoint.log_bytes && !error,
          "{} has lost results, so its run cannot go on", log.string());
  read_json_lines(
      log, [&](const Json& fields) { so_far.logged.push_back(read_result(fields)); }, checkpoint.log_bytes);
  return checkpoint;
}

Summary read_results(const fs::path& folder) {
  require(fs::exists(folder / "summary.json"),
          "{} has no summary.json: it is no results folder, or its run did not get to the end",
          folder.string());
  Summary summary{.folder = folder};
  size_t logged_cases = 0;
  size_t findings = 0;
  std::optional<int64_t> failures;
  read_json_file(folder / "summary.json", [&](const Json& fields) {
    read_totals(fields, summary);
    require(fields.at("complete").get<bool>(), "its run was {}", fields.at("outcome").get<std::string>());
    logged_cases = fields.at("logged_cases");
    findings = fields.at("findings");
    if (fields.contains("failures")) failures = fields["failures"];
  });

  read_json_lines(folder / "results.jsonl",
                  [&](const Json& fields) { summary.logged.push_back(read_result(fields)); });
  summary.tally.failures = failures.value_or(std::ranges::count_if(summary.logged, &Result::fails));
  read_findings(summary);
  require(summary.logged.size() == logged_cases && summary.findings.size() == findings,
          "{} is not whole: it has {} of {} lines in results.jsonl, and {} of {} findings", folder.string(),
          summary.logged.size(), logged_cases, summary.findings.size(), findings);
  if (summary.run.command == "conform" && summary.tally.cases > 0) {
    read_json_file(folder / "conformance.json", [&](const Json& fields) {
      for (const Json& cell : fields.at("cells")) summary.cells.push_back(read_cell(cell));
    });
  }
  return summary;
}

}  // namespace opsmith
