#pragma once

#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <map>
#include <optional>
#include <string>
#include <type_traits>
#include <variant>
#include <vector>

namespace opsmith {

/// A number, a list of numbers, or text as `--attr` takes it: `-1`, `1e-5`, `{0, 2, 1}`, `"reflect"`.
struct AttributeValue {
  template <class Number>
    requires std::is_arithmetic_v<Number>
  AttributeValue(Number number)
      : value(static_cast<std::conditional_t<std::is_integral_v<Number>, std::int64_t, double>>(number)) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  AttributeValue(std::initializer_list<Number> numbers) : AttributeValue(std::vector<Number>(numbers)) {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  AttributeValue(const std::vector<Number>& numbers)
      : value(std::vector<std::conditional_t<std::is_integral_v<Number>, std::int64_t, double>>(
            numbers.begin(), numbers.end())) {}
  AttributeValue(std::string text) : value(std::move(text)) {}
  AttributeValue(const char* text) : value(std::string(text)) {}

  std::variant<std::int64_t, double, std::string, std::vector<std::int64_t>, std::vector<double>> value;
};

/// What to check, as for `opsmith fuzz`. Whatever is left out gets drawn.
struct OperatorTest {
  std::vector<std::vector<std::int64_t>> shapes{};  ///< One for each operand in order.
  std::vector<std::string> dtypes{};                ///< The same, or one for all: `float32`, `int64`.
  std::map<std::string, AttributeValue> attributes{};
  std::optional<int> opset{};

  std::string backend = "onnxruntime";  ///< `NAME[:key=value,...]`.
  std::string profile = "portable";
  std::uint64_t seed = 0;
  std::optional<std::uint64_t> cases{};  ///< Unset: 10 if shapes are given, else 200.
  std::optional<double> timeout_seconds{};
  bool compile_only = false;
};

struct CaseOutcome {
  std::string name;
  std::string verdict;  ///< `pass`, `wrong`, `error`, `crash`, `timeout`, `unsupported`, `inconclusive`...
  std::string reason;
  std::string graph;   ///< `Add(float32[2, 3], float32[3])`.
  std::string replay;  ///< A command that runs the case again, bit for bit.
};

struct Outcome {
  bool passed = false;  ///< No case failed, and at least one passed.
  std::string summary;  ///< For people: what failed, where, and how to replay it.
  std::vector<CaseOutcome> cases;

  explicit operator bool() const { return passed; }

  /// Becomes GoogleTest's AssertionResult, so that `EXPECT_TRUE(outcome)` prints the summary.
  template <class Assertion>
    requires requires(Assertion assertion) { assertion.failure_message(); }
  operator Assertion() const {
    return Assertion(passed) << summary;
  }
};

std::ostream& operator<<(std::ostream& stream, const Outcome& outcome);

/// Has a backend build and run cases of one operator, and judges them. An impossible request, or a backend
/// that will not start, gives an outcome with no cases whose summary says why. Each thread keeps its workers
/// for later calls. Nothing is written to disk.
Outcome check_operator(const std::string& name, const OperatorTest& test = {});

}  // namespace opsmith
