#include "report/acceptance.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "composite/reading.h"
#include "graph/choices.h"
#include "report/json.h"
#include "report/text.h"
#include "runner/json_files.h"
#include "runner/replacement.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

constexpr size_t longest_note = 200;
/// A larger example would swamp the file.
constexpr uintmax_t most_example_bytes = 64 << 10;

std::string small_graph(const fs::path& file) {
  const bool fits = fs::exists(file) && fs::file_size(file) <= most_example_bytes;
  return fits ? file_contents(file, most_example_bytes) : "";
}

KnownIssue issue_from_finding(const Json& finding, const fs::path& folder, const std::string& backend) {
  KnownIssue issue{.id = finding.at("id"),
                   .backend = backend,
                   .verdict = parse_verdict(finding.at("verdict").get<std::string>()),
                   .note = brief(fmt::format("{}: {}", finding.at("description").get<std::string>(),
                                             finding.at("reason").get<std::string>()),
                                 longest_note)};
  for (const Json& cause : finding.at("causes")) issue.causes.push_back(read_cause(cause));
  if (finding.at("reduced")) issue.example = small_graph(folder / "graph.json");
  issue.control = small_graph(folder / "control.json");
  return issue;
}

std::optional<KnownIssue> issue_from_case(const Json& result, const std::string& command,
                                          const std::string& backend) {
  const Verdict verdict = parse_verdict(result.at("verdict").get<std::string>());
  std::string name = result.at("case");
  const bool is_gap = command == "conform" && verdict == Verdict::unsupported;
  if (command == "conform" ? !is_gap : !result.at("fails") || verdict == Verdict::invalid)
    return std::nullopt;
  if (is_gap) name.erase(name.find('#'));
  return KnownIssue{
      .id = fmt::format("{}-{:08x}", to_string(verdict), static_cast<uint32_t>(derive_seed(0, name))),
      .backend = backend,
      .verdict = verdict,
      .note = brief(result.at("reason").get<std::string>(), longest_note),
      .case_name = name};
}

}  // namespace

std::vector<KnownIssue> failures_in(const fs::path& results) {
  std::string command;
  std::string backend;
  read_json_file(results / "summary.json", [&](const Json& summary) {
    const Json& spec = summary.at("backend");
    command = summary.at("command");
    backend = known_backend(spec.is_null() ? std::nullopt : std::optional(BackendSpec::parse(spec)));
  });
  std::vector<KnownIssue> issues;
  if (command != "fuzz") {
    read_json_lines(results / "results.jsonl", [&](const Json& result) {
      if (auto issue = issue_from_case(result, command, backend)) issues.push_back(std::move(*issue));
    });
  }
  if ((command != "fuzz" && command != "conform") || !fs::is_directory(results / "findings")) return issues;
  for (const fs::path& folder : fs::directory_iterator(results / "findings")) {
    if (!fs::exists(folder / "finding.json")) continue;
    read_json_file(folder / "finding.json", [&](const Json& finding) {
      issues.push_back(issue_from_finding(finding, folder, backend));
    });
  }
  return issues;
}

int64_t accept(const std::vector<KnownIssue>& issues, const fs::path& file) {
  Replacement replacement(file);
  std::vector<KnownIssue> all = fs::exists(file) ? read_known_issues(file) : std::vector<KnownIssue>{};
  const int64_t before = std::ssize(all);
  all.append_range(issues);
  // Of two entries for one issue the older stays, with whatever a person has written in it.
  const auto key = [](const KnownIssue& issue) { return std::tie(issue.backend, issue.case_name, issue.id); };
  std::ranges::stable_sort(all, {}, key);
  const auto [end, past] = std::ranges::unique(all, {}, key);
  all.erase(end, past);
  replacement.commit(known_issues_json(all));
  return std::ssize(all) - before;
}

}  // namespace opsmith
