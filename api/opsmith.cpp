#include "opsmith/opsmith.h"

#include <ostream>

#include "api/jobs.h"
#include "fuzz/cases.h"
#include "graph/errors.h"
#include "report/terminal.h"

namespace opsmith {
namespace {

Attribute to_attribute(const AttributeValue& given) {
  if (const auto* text = std::get_if<std::string>(&given.value)) return parse_attribute(*text);
  return std::visit([](const auto& held) { return Attribute(held); }, given.value);
}

FuzzRequest request_of(const std::string& name, const OperatorTest& test) {
  FuzzRequest request{.operators = {name}, .shapes = test.shapes, .opset = test.opset};
  for (const Shape& shape : test.shapes) validate(shape);
  for (const std::string& dtype : test.dtypes) request.dtypes.push_back(parse_dtype(dtype));
  for (const auto& [key, value] : test.attributes) request.attributes[key] = to_attribute(value);
  return request;
}

RunOptions options_of(const OperatorTest& test) {
  require(test.timeout_seconds.value_or(1) > 0, "the timeout must be positive");
  return {.backend = BackendSpec::parse(test.backend),
          .check = {.profile = load_profile(test.profile), .compile_only = test.compile_only},
          .profile_source = test.profile,
          .timeout = test.timeout_seconds.transform([](double seconds) { return Seconds(seconds); })};
}

Outcome check_request(const FuzzRequest& request, const OperatorTest& test) {
  constexpr size_t most_causes = 10;
  const RunOptions options = options_of(test);
  const uint64_t count = test.cases.value_or(default_case_count(request).value_or(1));
  require(count > 0, "there must be at least one case");
  const CaseSource source = fuzz_cases(request, test.seed, count, options);
  Job& job = job_for(BackendSpec::parse(test.backend));

  Outcome outcome;
  Tally tally;
  Groups causes(most_causes);
  for (uint64_t index = 0; index < count; ++index) {
    const Result result = job.run(source, index, options);
    tally.add(result);
    if (result.verdict != Verdict::pass) causes.add(result, 0);
    outcome.cases.push_back(outcome_of(result));
  }
  job.rest();

  outcome.passed = tally.exit_status() == 0;
  outcome.summary =
      to_string(tally.verdicts) + (tally.checked_nothing() ? ", so nothing was checked\n" : "\n");
  for (const Group& cause : causes.sorted()) outcome.summary += failure_text(cause);
  return outcome;
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome) { return stream << outcome.summary; }

Outcome check_operator(const std::string& name, const OperatorTest& test) {
  try {
    return check_request(request_of(name, test), test);
  } catch (const std::runtime_error& error) {
    return {.summary = error.what()};
  }
}

}  // namespace opsmith
