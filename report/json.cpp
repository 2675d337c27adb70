#include "report/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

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
                 {"backend_cpu_seconds", result.backend_cpu_seconds}});
  if (result.timed_seconds) fields["timed_seconds"] = *result.timed_seconds;
  if (result.baseline_seconds) fields["baseline_seconds"] = *result.baseline_seconds;
  return document(fields, -1);
}

std::string finding_json(const Group& finding, const RunInfo& run) {
  Json fields = {
      {"id", finding.id}, {"count", finding.count}, {"first_seen_seconds", finding.first_seen_seconds}};
  fields.update(case_fields(finding.example));
  fields["reduced"] = finding.example.is_reduced;
  fields["causes"] = Json::array({cause_json(finding.cause)});
  for (const Cause& variant : finding.variants) fields["causes"].push_back(cause_json(variant));
  fields.update(run_fields(run));
  return document(fields);
}

std::string summary_json(const Summary& summary) {
  const Tally& tally = summary.tally;
  const auto graphs = static_cast<double>(std::max<int64_t>(tally.graphs, 1));
  Json fields = run_fields(summary.run);
  fields.update({{"cases", tally.cases},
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
  return document(fields);
}

}  // namespace opsmith
