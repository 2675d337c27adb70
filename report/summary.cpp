#include "report/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "report/text.h"

namespace opsmith {

std::string RunInfo::subject() const {
  if (!options.backend) return "stored outputs";
  return options.backend->text() + (backend_version.empty() ? "" : " ") + backend_version;
}

std::string to_string(const VerdictCounts& counts) {
  std::string text;
  for (const auto& [verdict, count] : counts)
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, to_string(verdict));
  return text;
}

void Tally::add(const Result& result) {
  ++cases;
  ++verdicts[result.verdict];
  failures += result.fails() ? 1 : 0;
  known += result.known.empty() ? 0 : 1;
  graphs += result.nodes > 0 || result.elements > 0 ? 1 : 0;
  nodes += static_cast<double>(result.nodes);
  elements += static_cast<double>(result.elements);
  backend_seconds += result.compile_seconds + result.run_seconds + result.failure_seconds;
  backend_cpu_seconds += result.backend_cpu_seconds;
}

void Tally::add(const Tally& other) {
  cases += other.cases;
  for (const auto& [verdict, count] : other.verdicts) verdicts[verdict] += count;
  failures += other.failures;
  known += other.known;
  graphs += other.graphs;
  nodes += other.nodes;
  elements += other.elements;
  backend_seconds += other.backend_seconds;
  backend_cpu_seconds += other.backend_cpu_seconds;
}

int64_t Tally::count(Verdict verdict) const { return verdicts.contains(verdict) ? verdicts.at(verdict) : 0; }

bool Tally::checked_nothing() const {
  return cases > 0 && count(Verdict::unsupported) + count(Verdict::inconclusive) == cases;
}

int Tally::exit_status() const {
  if (count(Verdict::invalid) > 0) return 2;
  if (failures > 0) return 1;
  return checked_nothing() ? 2 : 0;
}

void Summary::settle() {
  std::erase_if(mended, [&](const std::string& id) { return known.contains(id); });
  std::ranges::sort(logged, [](const Result& a, const Result& b) {
    return strverscmp(a.name.c_str(), b.name.c_str()) < 0;
  });
}

std::string Summary::shard_text() const {
  if (run.shard.count > 1) return "shard " + run.shard.text();
  return shard_seconds.empty() ? "" : counted(std::ssize(shard_seconds), "shard") + " merged";
}

std::string Summary::outcome() const {
  if (!stopped_by.empty()) return "stopped early: " + stopped_by;
  if (tally.failures > 0)
    return fmt::format("failed: {} of {}", tally.failures, counted(tally.cases, "case"));
  if (tally.checked_nothing()) return "nothing was checked: every case was unsupported or inconclusive";
  if (tally.cases == 0) return "passed: this shard has no cases";
  return run.options.check.compile_only ? "passed: only compiled, not run" : "passed";
}

}  // namespace opsmith
