#include <fmt/format.h>

#include <pugixml.hpp>
#include <sstream>

#include "report/text.h"
#include "report/views.h"

namespace opsmith {
namespace {

void set(pugi::xml_node element, const char* name, const auto& value) {
  element.append_attribute(name) = printable(fmt::to_string(value)).c_str();
}

/// The element that says why a case did not pass.
const char* tag_of(const Result& result) {
  if (result.verdict == Verdict::invalid) return "error";
  return result.fails() ? "failure" : "skipped";
}

void add_case(pugi::xml_node suite, const Result& result) {
  pugi::xml_node test = suite.append_child("testcase");
  set(test, "name", result.name);
  set(test, "classname", suite.attribute("name").value());
  set(test, "time", fmt::format("{:.6f}", result.seconds));
  if (result.verdict == Verdict::pass) return;
  pugi::xml_node why = test.append_child(tag_of(result));
  set(why, "message", result.reason);
  if (!result.fails()) return;
  set(why, "type", to_string(result.verdict));
  why.text() =
      printable(fmt::format("{}\n{}\nreplay: {}", result.description, result.reason, result.replay)).c_str();
}

}  // namespace

std::string junit_xml(const Summary& summary) {
  pugi::xml_document xml;
  pugi::xml_node suite = xml.append_child("testsuites").append_child("testsuite");
  set(suite, "name", "opsmith " + summary.run.command);
  for (const Result& result : summary.logged) add_case(suite, result);
  // A viewer of this file alone must not see green where the run was not.
  if (!summary.stopped_by.empty() || summary.tally.checked_nothing())
    add_case(suite, {.name = "the run as a whole", .verdict = Verdict::invalid, .reason = summary.outcome()});

  set(suite, "tests", suite.select_nodes("testcase").size());
  set(suite, "failures", suite.select_nodes("testcase/failure").size());
  set(suite, "errors", suite.select_nodes("testcase/error").size());
  set(suite, "skipped", suite.select_nodes("testcase/skipped").size());
  set(suite, "time", fmt::format("{:.3f}", summary.seconds));
  std::ostringstream text;
  xml.save(text, "  ");
  return std::move(text).str();
}

}  // namespace opsmith
