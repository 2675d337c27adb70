#include "report/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "baselines/json.h"
#include "report/views.h"

namespace opsmith {
namespace {

template <class Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

Json case_fields(const Result& result) {
  Json fields = {{"case", result.name},     {"verdict", to_string(result.verdict)},
                 {"reason", result.reason}, {"replay", result.replay},
                 {"ops", result.ops},       {"description", result.description},
                 {"nodes", result.nodes},   {"elements", result.elements}};
  if (!result.input_set.empty()) fields["input_set"] = result.input_set;
  if (const std::optional<Mismatch>& mismatch = result.mismatch) {
    fields["mismatch"] = {{"tensor", mismatch->tensor},
                          {"index", mismatch->index},
                          {"got", mismatch->got},
                          {"allowed", mismatch->allowed},
                          {"count", mismatch->count}};
  }
  return fields;
}

Json group_fields(const Group& group) {
  Json fields = {{"id", group.id}, {"count", group.count}, {"first_seen_seconds", group.first_seen_seconds}};
  fields.update(case_fields(group.example));
  fields["fails"] = group.example.fails();
  fields["reduced"] = group.example.is_reduced;
  if (group.example.suspect) fields["suspect"] = *group.example.suspect;
  fields["causes"] = Json::array({cause_json(group.cause)});
  for (const Cause& variant : group.variants) fields["causes"].push_back(cause_json(variant));
  return fields;
}

}  // namespace

std::string document(const Json& fields, int indent) {
  Json whole = {{"format", 1}};
  whole.update(fields);
  return whole.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json verdict_fields(const VerdictCounts& counts) {
  Json fields = Json::object();
  for (const auto& [verdict, count] : counts) fields[to_string(verdict)] = count;
  return fields;
}

Json run_fields(const RunInfo& run) {
  return {{"command", run.command},
          {"backend", or_null(run.options.backend.transform(&BackendSpec::text))},
          {"backend_version", run.backend_version},
          {"profile", run.options.check.profile.name},
          {"compile_only", run.options.check.compile_only},
          {"seed", run.seed},
          {"shard", run.shard.text()}};
}

std::string result_json(const Result& result) {
  Json fields = case_fields(result);
  if (!result.known.empty()) fields["known"] = result.known;
  fields.update({{"fails", result.fails()},
                 {"seconds", result.seconds},
                 {"compile_seconds", result.compile_seconds},
                 {"run_seconds", result.run_seconds},
                 {"host_seconds", result.run_seconds},
                 {"device_seconds", result.device_seconds},
                 {"overhead_seconds", result.overhead_seconds()},
                 {"failure_seconds", result.failure_seconds},
                 {"backend_cpu_seconds", result.backend_cpu_seconds}});
  for (const auto& [name, value] : result.parameters) fields["parameters"][name] = value;
  if (const Speed* const speed = result.speed.get()) {
    fields["timed_seconds"] = speed->now.measurement.run.seconds;
    if (speed->change) fields["baseline_seconds"] = speed->history.back().measurement.run.seconds;
    fields["speed"] = speed_json(*speed);
  }
  return document(fields, -1);
}

std::string finding_json(const Group& finding, const RunInfo& run) {
  Json fields = group_fields(finding);
  fields.update(run_fields(run));
  return document(fields);
}

namespace {

Json summary_fields(const Summary& summary) {
  const Tally& tally = summary.tally;
  const auto graphs = static_cast<double>(std::max<int64_t>(tally.graphs, 1));
  Json fields = run_fields(summary.run);
  fields.update({{"input_sets", summary.run.options.check.input_sets},
                 {"plan", summary.run.plan},
                 {"cases", tally.cases},
                 {"graphs", tally.graphs},
                 {"failures", tally.failures},
                 {"verdicts", verdict_fields(tally.verdicts)},
                 {"findings", summary.findings.size()},
                 {"known", summary.known},
                 {"no_longer_reproduce", summary.mended},
                 {"logged_cases", summary.logged.size()},
                 {"complete", summary.stopped_by.empty()},
                 {"outcome", summary.outcome()},
                 {"seconds", summary.seconds},
                 {"backend_seconds", tally.backend_seconds},
                 {"backend_cpu_seconds", tally.backend_cpu_seconds},
                 {"harness_cpu_seconds", summary.harness_cpu_seconds},
                 {"peak_memory_bytes", summary.peak_memory_bytes},
                 {"peak_worker_memory_bytes", or_null(summary.peak_worker_memory_bytes)},
                 {"mean_nodes", tally.nodes / graphs},
                 {"mean_elements", tally.elements / graphs}});
  if (!summary.shard_seconds.empty()) fields["shard_seconds"] = summary.shard_seconds;
  Json& remarks = fields["remarks"] = Json::array();
  for (const Group& remark : summary.remarks) remarks.push_back(group_fields(remark));
  return fields;
}

}  // namespace

std::string summary_json(const Summary& summary) { return document(summary_fields(summary)); }

std::string checkpoint_json(const Checkpoint& checkpoint) {
  Json fields = summary_fields(checkpoint.so_far);
  fields.update({{"all_below", checkpoint.finished.all_below},
                 {"others", checkpoint.finished.others},
                 {"log_bytes", checkpoint.log_bytes},
                 {"findings", Json::array()}});
  for (const Group& finding : checkpoint.so_far.findings) fields["findings"].push_back(group_fields(finding));
  return document(fields, -1);
}

}  // namespace opsmith
