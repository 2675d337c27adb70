#include "triage/cause.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <set>

#include "backends/backend.h"
#include "graph/errors.h"
#include "ops/edits.h"

namespace opsmith {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// The words of a message's first line that are neither quoted nor hold a digit, each once.
std::vector<std::string_view> plain_words(std::string_view message) {
  constexpr size_t most_words = 64;
  std::vector<std::string_view> words;
  std::string_view rest = message.substr(0, message.find('\n'));
  bool follows_word = false;
  while (!rest.empty() && words.size() < most_words) {
    const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_in_word));
    if (!word.empty() && std::ranges::none_of(word, is_digit) && !std::ranges::contains(words, word))
      words.push_back(word);
    const bool opens_quote = !follows_word && (rest.front() == '\'' || rest.front() == '"');
    const size_t closing = opens_quote ? rest.find(rest.front(), 1) : std::string_view::npos;
    rest.remove_prefix(closing != std::string_view::npos ? closing + 1 : std::max<size_t>(word.size(), 1));
    follows_word = !word.empty();
  }
  return words;
}

/// One fault shows under many names, types and sibling operators.
bool is_incidental(const Graph& graph, std::string_view word) {
  const auto names_type = [&](const DTypeInfo& type) {
    return type.name == word || word == "float" || word == "double";
  };
  return std::ranges::contains(graph.values, word, &Value::name) ||
         std::ranges::contains(graph.outputs, word, &Output::name) ||
         std::ranges::contains(graph.nodes, word, &Node::name) ||
         std::ranges::contains(graph.nodes, word, &Node::op) || std::ranges::any_of(all_dtypes(), names_type);
}

double leading_number(const std::string& text) {
  return std::strtod(text.c_str() + (text.starts_with('[') ? 1 : 0), nullptr);
}

}  // namespace

bool is_finding(Verdict verdict) {
  using enum Verdict;
  return verdict == wrong || verdict == error || verdict == crash || verdict == timeout;
}

std::string message_of(const Result& result) {
  if (result.mismatch || result.verdict == Verdict::crash) return {};
  std::string_view reason = result.reason;
  for (const std::string_view note : {exposure_note, optimisation_note, graph_note}) {
    if (reason.starts_with(note)) reason.remove_prefix(note.size());
  }
  if (reason.starts_with(result.name + ": ")) reason.remove_prefix(result.name.size());
  std::vector<std::string_view> words = plain_words(reason);
  if (result.evidence)
    std::erase_if(words,
                  [&](std::string_view word) { return is_incidental(result.evidence->model.graph, word); });
  return fmt::to_string(fmt::join(words, " "));
}

std::string manner_of(const Result& result) {
  if (!result.mismatch) return {};
  const double got = leading_number(result.mismatch->got);
  const double allowed = leading_number(result.mismatch->allowed);
  if (std::isnan(got)) return std::string(nan_manner);
  return std::string(std::abs((got / allowed) - 1) <= 1e-3 ? slight_manner : "gross");
}

Strings dtype_names(const Graph& graph) {
  std::set<std::string> names;
  for (const ValueId leaf : leaves_of(graph).data) names.emplace(info(graph.type(leaf).dtype).name);
  for (const Node& node : graph.nodes) names.emplace(info(graph.type(node.results[0]).dtype).name);
  return {names.begin(), names.end()};
}

Cause cause_of(const Result& result) {
  if (result.cause) return *result.cause;
  Cause cause{.verdict = result.verdict, .message = message_of(result)};
  if (is_finding(result.verdict)) cause.ops = result.ops;
  if (result.evidence) cause.dtypes = dtype_names(result.evidence->model.graph);
  return cause;
}

std::string conditions_text(const Cause& cause) {
  std::string text = fmt::to_string(fmt::join(cause.dtypes, ", "));
  if (!cause.triggers.empty()) text += fmt::format("; needs: {}", fmt::join(cause.triggers, ", "));
  if (cause.pass == every_pass) return text + "; only when optimised";
  return cause.pass.empty() ? text : text + "; only with the pass " + cause.pass;
}

nlohmann::ordered_json cause_json(const Cause& cause) {
  return {{"verdict", to_string(cause.verdict)},
          {"ops", cause.ops},
          {"dtypes", cause.dtypes},
          {"triggers", cause.triggers},
          {"message", cause.message},
          {"pass", cause.pass},
          {"manner", cause.manner}};
}

Cause read_cause(const nlohmann::ordered_json& fields) {
  const auto sorted = [&](const char* key) {
    auto list = fields.at(key).get<Strings>();
    std::ranges::sort(list);
    return list;
  };
  return {parse_verdict(fields.at("verdict").get<std::string>()),
          sorted("ops"),
          sorted("dtypes"),
          sorted("triggers"),
          fields.at("message"),
          fields.at("pass"),
          fields.value("manner", "")};
}

}  // namespace opsmith
