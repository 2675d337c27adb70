#include "triage/known.h"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include "composite/json_values.h"
#include "composite/reading.h"
#include "runner/specimen.h"
#include "triage/cause.h"
#include "triage/kinship.h"

namespace opsmith {
namespace {

using Ordered = nlohmann::ordered_json;

constexpr std::string_view no_backend = "stored outputs";

/// A misspelt name would quietly accept nothing.
std::string read_backend(const std::string& text) {
  std::string trimmed = boost::trim_copy(text);
  if (trimmed == no_backend) return trimmed;
  const size_t colon = std::min(trimmed.find(':'), trimmed.size());
  return std::string(kind_named(trimmed.substr(0, colon)).name) + trimmed.substr(colon);
}

KnownIssue read_issue(const Json& fields) try {
  KnownIssue issue{.id = fields.at("id"),
                   .backend = read_backend(fields.at("backend")),
                   .verdict = parse_verdict(fields.at("verdict").get<std::string>()),
                   .note = fields.value("note", ""),
                   .case_name = fields.value("case", "")};
  for (const Json& cause : fields.value("causes", Json::array())) {
    issue.causes.push_back(read_cause(cause));
    require(!issue.causes.back().ops.empty() || !issue.causes.back().message.empty(),
            "a cause must have operators or a message");
  }
  require(issue.case_name.empty() != issue.causes.empty(), "it must have either a 'case' or 'causes'");
  if (const Json* example = member(fields, "example")) issue.example = example->dump();
  if (const Json* control = member(fields, "control")) issue.control = control->dump();
  return issue;
} catch (const Json::exception& error) {
  fail("{}", error.what());
}

Graph read_specimen(const std::string& text, const std::string& place) {
  return within(place, [&] {
    Graph graph = parse_composite_json(text);
    for (const ValueId input : graph.inputs)
      require(graph.values[input].contents.has_value(), "an input is not fixed");
    return graph;
  });
}

}  // namespace

bool KnownIssue::names(const Result& result) const {
  if (case_name.empty()) return false;
  if (result.generated) return result.name.starts_with(case_name + '#');
  return std::filesystem::path(result.name).lexically_normal() ==
         std::filesystem::path(case_name).lexically_normal();
}

bool KnownIssue::accepts(const Result& result, const Cause& its_cause) const {
  if (causes.empty()) return result.verdict == verdict && names(result);
  return std::ranges::any_of(causes, [&](const Cause& cause) {
    return accounts_for(cause, its_cause) || (!control.empty() && is_same_straying(cause, its_cause));
  });
}

std::optional<bool> KnownIssue::reproduces(Backend& under_test, const CheckOptions& options) const {
  if (example.empty()) return std::nullopt;
  return run_specimen(read_specimen(example, "the example of known issue " + id), under_test, options)
      .fails();
}

bool KnownIssue::is_outgrown(Backend& under_test, const CheckOptions& options) const {
  if (control.empty()) return false;
  const Graph specimen = read_specimen(control, "the control of known issue " + id);
  const auto fails = [&] { return is_finding(run_specimen(specimen, under_test, options).verdict); };
  if (!fails()) return false;
  under_test.renew();  // The examples before it may have corrupted the worker.
  return fails();
}

std::string known_backend(const std::optional<BackendSpec>& backend) {
  return backend ? backend->configuration() : std::string(no_backend);
}

std::vector<KnownIssue> read_known_issues(const std::filesystem::path& file) {
  return within(file.string(), [&] {
    const Json document = parse_json(file_contents(file, max_composite_bytes));
    const Json* const format = member(document, "format");
    const Json* const entries = member(document, "issues");
    require(format != nullptr && entries != nullptr && entries->is_array(),
            "not a known-issues file: it needs a 'format' and a list 'issues'");
    require(*format == 1, "its format is {}, and this opsmith reads 1", format->dump());
    std::vector<KnownIssue> issues;
    for (const Json& entry : *entries)
      issues.push_back(within(fmt::format("issue {}", issues.size() + 1), [&] { return read_issue(entry); }));
    return issues;
  });
}

std::string known_issues_json(const std::vector<KnownIssue>& issues) {
  // A line for each field and each cause, so that the file can be reviewed in a diff.
  const auto line = [](const Ordered& value) {
    return value.dump(-1, ' ', false, Ordered::error_handler_t::replace);
  };
  Strings entries;
  for (const KnownIssue& issue : issues) {
    Strings fields = {R"("id": )" + line(issue.id), R"("backend": )" + line(issue.backend),
                      R"("verdict": )" + line(to_string(issue.verdict)), R"("note": )" + line(issue.note)};
    Strings causes;
    for (const Cause& cause : issue.causes) causes.push_back(line(cause_json(cause)));
    fields.push_back(causes.empty()
                         ? R"("case": )" + line(issue.case_name)
                         : fmt::format("\"causes\": [\n      {}]", fmt::join(causes, ",\n      ")));
    if (!issue.example.empty()) fields.push_back(R"("example": )" + line(Ordered::parse(issue.example)));
    if (!issue.control.empty()) fields.push_back(R"("control": )" + line(Ordered::parse(issue.control)));
    entries.push_back(fmt::format("\n  {{\n    {}\n  }}", fmt::join(fields, ",\n    ")));
  }
  return fmt::format("{{\"format\": 1, \"issues\": [{}\n]}}\n", fmt::join(entries, ","));
}

}  // namespace opsmith
