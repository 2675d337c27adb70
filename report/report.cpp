#include "report/report.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "graph/errors.h"
#include "report/documents.h"
#include "report/finding.h"
#include "report/json.h"
#include "report/log.h"
#include "report/text.h"
#include "report/views.h"

namespace opsmith {
namespace {

// These keep memory and disk bounded, however long the run.
constexpr size_t most_findings = 1000;
constexpr size_t most_remarks = 1000;
constexpr int64_t sampled_cases = 1000;
constexpr size_t longest_reason = 4000;
constexpr int64_t most_tensor_bytes = int64_t{1} << 30;

/// At most this much work is done again after a kill.
constexpr double checkpoint_seconds = 5;

std::string headline(const Result& result) {
  constexpr size_t longest = 240;
  return fmt::format("{} {}{}{}", to_string(result.verdict), result.name, result.reason.empty() ? "" : ": ",
                     brief(result.reason, longest));
}

/// Before anything in the folder is touched.
RunInfo checked_against(const Checkpoint* resumed, RunInfo run) {
  if (resumed == nullptr) return run;
  const RunInfo& earlier = resumed->so_far.run;
  const auto fields_of = [](const RunInfo& of) {
    Json fields = run_fields(of);
    fields.update({{"input_sets", of.options.check.input_sets}, {"plan", of.plan}});
    return fields;
  };
  run.backend_version = earlier.backend_version;
  const Json now = fields_of(run);
  const Json then = fields_of(earlier);
  for (const auto& [key, value] : then.items()) {
    require(now[key] == value, "--resume: the run in {} had the {} {}, and this one has {}",
            resumed->so_far.folder.string(), key, value.dump(), now[key].dump());
  }
  return run;
}

}  // namespace

Report::Report(RunInfo run, const std::optional<std::filesystem::path>& folder, const Checkpoint* resumed)
    : run_(checked_against(resumed, std::move(run))),
      earlier_(resumed != nullptr ? resumed->so_far : Summary{}),
      folder_(folder, run_.command, resumed),
      log_bytes_(resumed != nullptr ? resumed->log_bytes : 0),
      log_(folder_.path() / "results.jsonl", log_bytes_),
      counted_(resumed != nullptr ? resumed->finished : Finished{}),
      tally_(earlier_.tally),
      findings_(most_findings, std::move(earlier_.findings)),
      remarks_(most_remarks, std::move(earlier_.remarks)),
      logged_(std::move(earlier_.logged)),
      known_(std::move(earlier_.known)),
      mended_(std::move(earlier_.mended)) {}

double Report::elapsed() const {
  return earlier_.seconds + Seconds(std::chrono::steady_clock::now() - start_).count();
}

void Report::started(const BackendInfo& backend) {
  const std::scoped_lock lock(mutex_);
  require(earlier_.run.backend_version.empty() || earlier_.run.backend_version == backend.version,
          "--resume: the run began on version {} of the backend, not {}", earlier_.run.backend_version,
          backend.version);
  if (run_.backend_version.empty()) run_.backend_version = backend.version;
  if (backend.format != nullptr) run_.backend_format = backend.format->name;
}

void Report::add(Result result) {
  result.reason = shortened(result.reason, longest_reason);
  if (verbosity() == Verbosity::verbose) log_detail(headline(result));

  const std::scoped_lock lock(mutex_);
  if (finished_) return;
  const bool was_cut_short = std::exchange(is_adding_, true);
  look_up(result);
  tally_.add(result);
  if (result.position) counted_.add(*result.position);
  bool is_example = false;
  bool is_urgent = tally_.cases == 1;
  Strings retired;
  if (!result.known.empty()) {
    is_example = ++known_[result.known] == 1;
  } else if (is_finding(result.verdict)) {
    Groups::Added added = add_finding(result);
    is_example = is_urgent = added.is_example;
    retired = std::move(added.retired);
    std::erase(retired, added.group.id);
  } else if (result.verdict != Verdict::pass) {
    is_example = remarks_.add(result, elapsed()).group.count == 1;
  }
  if (!run_.logs_a_sample || tally_.cases <= sampled_cases || is_example) {
    const std::string line = result_json(result);
    log_.write(line);
    log_bytes_ += line.size();
    result.evidence.reset();
    result.reduced.reset();
    logged_.push_back(std::move(result));
  }
  is_adding_ = was_cut_short;
  if (is_urgent || elapsed() - saved_at_ > checkpoint_seconds) save_checkpoint();
  // Only now does no checkpoint count on these.
  for (const std::string& id : retired) {
    folder_.remove_finding(id);
    tensor_bytes_.erase(id);
  }
}

void Report::save_checkpoint() {
  // After a failed write, the counts are ahead of the files.
  if (run_.can_resume && !is_adding_)
    folder_.replace_checkpoint(checkpoint_json({so_far(), counted_, log_bytes_}));
  saved_at_ = elapsed();
}

void Report::lost(const DeviceLost& why) {
  log_error(fmt::format("{}; the other devices take its cases", why.what()));
}

void Report::look_up(Result& result) {
  if (!run_.known) return;
  result.must_be_supported = run_.command == "conform";
  const Cause cause = result.fails() ? cause_of(result) : Cause{};
  for (const KnownIssue& issue : *run_.known) {
    if (result.fails() && !outgrown_.contains(issue.id) && issue.accepts(result, cause))
      result.known = issue.id;
    if (result.verdict == Verdict::pass && issue.names(result)) mended_.insert(issue.id);
  }
}

void Report::retry_known_issues() {
  const RunOptions& options = run_.options;
  if (!run_.known || !options.backend || options.check.compile_only) return;
  Backend backend(*options.backend);
  CheckOptions limited = options.check;
  limited.limits = limits_for({}, options);
  limited.limits.timeout = options.timeout.value_or(kind_named(options.backend->name).patience);
  for (const KnownIssue& issue : *run_.known) {
    if (options.stopped()) return;
    const bool is_outgrown = issue.is_outgrown(backend, limited);
    const bool is_mended = !issue.reproduces(backend, limited).value_or(true);
    if (is_outgrown)
      log_info(fmt::format("known issue {} accepts nothing: its control fails too now", printable(issue.id)));
    const std::scoped_lock lock(mutex_);
    if (is_outgrown) outgrown_.insert(issue.id);
    if (is_mended) mended_.insert(issue.id);
  }
}

Groups::Added Report::add_finding(const Result& result) {
  Groups::Added added = findings_.add(result, elapsed());
  if (!added.is_example) return added;
  const Group& finding = added.group;
  if (finding.count == 1 && verbosity() == Verbosity::normal) log_info(headline(finding.example));

  const Evidence* const evidence = (result.reduced ? *result.reduced : result).evidence.get();
  tensor_bytes_.erase(finding.id);
  const int64_t stored = std::ranges::fold_left(tensor_bytes_ | std::views::values, int64_t{0}, std::plus{});
  tensor_bytes_[finding.id] =
      write_finding(folder_.fresh_finding(finding.id), finding, evidence, run_, most_tensor_bytes - stored);
  return added;
}

Progress Report::progress() const {
  const std::scoped_lock lock(mutex_);
  return {.tally = tally_,
          .findings = static_cast<int64_t>(findings_.size()),
          .seconds = elapsed(),
          .planned = run_.planned,
          .duration = run_.options.duration};
}

void Report::add_cells(std::vector<Cell> cells) {
  const std::scoped_lock lock(mutex_);
  cells_.append_range(cells | std::views::as_rvalue);
}

Summary Report::so_far() const {
  // A script that builds the program and then becomes it leaves its own children in these counts.
  const Usage usage = usage_so_far();
  const double cpu_seconds =
      usage.own_cpu_seconds + usage.children_cpu_seconds - usage_at_start_.children_cpu_seconds;
  const double backend_seconds = tally_.backend_cpu_seconds - earlier_.tally.backend_cpu_seconds;
  Summary summary{
      .run = run_,
      .folder = folder(),
      .tally = tally_,
      .findings = findings_.sorted(),
      .remarks = remarks_.sorted(),
      .known = known_,
      .mended = mended_,
      .cells = cells_,
      .seconds = elapsed(),
      .harness_cpu_seconds = earlier_.harness_cpu_seconds + std::max(cpu_seconds - backend_seconds, 0.0),
      .peak_memory_bytes = std::max(earlier_.peak_memory_bytes, usage.own_peak_bytes),
      .peak_worker_memory_bytes = earlier_.peak_worker_memory_bytes};
  if (usage.children_peak_bytes > usage_at_start_.children_peak_bytes)
    summary.peak_worker_memory_bytes =
        std::max(usage.children_peak_bytes, earlier_.peak_worker_memory_bytes.value_or(0));
  return summary;
}

Summary Report::finish(const std::string& stopped_by) {
  const std::scoped_lock lock(mutex_);
  finished_ = true;
  log_.close();
  save_checkpoint();
  Summary summary = so_far();
  summary.logged = std::move(logged_);
  summary.stopped_by = stopped_by;
  summary.settle();
  write_documents(summary, folder_);
  return summary;
}

}  // namespace opsmith
