#include "triage/groups.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <ranges>
#include <set>
#include <tuple>

#include "graph/choices.h"

namespace opsmith {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_';
}

/// The words of a message's first line that are neither quoted nor hold a digit.
std::vector<std::string_view> plain_words(std::string_view message) {
  constexpr size_t most_words = 48;
  std::vector<std::string_view> words;
  std::string_view rest = message.substr(0, message.find('\n'));
  bool follows_word = false;
  while (!rest.empty() && words.size() < most_words) {
    const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_in_word));
    if (!word.empty() && std::ranges::none_of(word, is_digit)) words.push_back(word);
    const bool opens_quote = !follows_word && (rest.front() == '\'' || rest.front() == '"');
    const size_t closing = opens_quote ? rest.find(rest.front(), 1) : std::string_view::npos;
    rest.remove_prefix(closing != std::string_view::npos ? closing + 1 : std::max<size_t>(word.size(), 1));
    follows_word = !word.empty();
  }
  return words;
}

std::set<DType> types_of(const Graph& graph) {
  std::set<DType> types;
  for (const TensorType& type : graph.input_types()) types.insert(type.dtype);
  for (const TensorType& type : graph.output_types()) types.insert(type.dtype);
  return types;
}

bool is_name_in(const Graph& graph, std::string_view word) {
  return std::ranges::contains(graph.values, word, &Value::name) ||
         std::ranges::contains(graph.outputs, word, &Output::name) ||
         std::ranges::contains(graph.nodes, word, &Node::name);
}

std::string id_of(const Result& result, const std::string& cause) {
  constexpr int most_operators = 3;
  std::string id(to_string(result.verdict));
  for (const std::string& op : result.ops | std::views::take(most_operators))
    id.append("-").append_range(op | std::views::filter(is_in_word));
  return fmt::format("{}-{:08x}", id, static_cast<uint32_t>(derive_seed(0, cause)));
}

/// A shorter name comes first, so that case 9 is preferred to case 10.
auto size_of(const Result& result) {
  return std::tuple(result.nodes, result.elements, result.name.size(), std::string_view(result.name));
}

}  // namespace

bool is_finding(Verdict verdict) {
  using enum Verdict;
  return verdict == wrong || verdict == error || verdict == crash || verdict == timeout;
}

std::string cause_of(const Result& result) {
  // The reason for a wrong value only spells the value out.
  std::vector<std::string_view> words = plain_words(result.mismatch ? "" : std::string_view(result.reason));
  if (!is_finding(result.verdict))
    return fmt::format("{} {}", to_string(result.verdict), fmt::join(words, " "));
  std::set<DType> types;
  if (result.evidence) {
    const Graph& graph = result.evidence->model.graph;
    types = types_of(graph);
    std::erase_if(words, [&](std::string_view word) { return is_name_in(graph, word); });
  }
  return fmt::format("{} {} {} {}", to_string(result.verdict), fmt::join(result.ops, ","),
                     fmt::join(types, ","), fmt::join(words, " "));
}

const Group& Groups::add(const Result& result, double seconds) {
  std::string cause = cause_of(result);
  const bool overflows = groups_.size() >= limit_ && !groups_.contains(cause);
  if (overflows) cause = fmt::format("{}-others", to_string(result.verdict));
  Group& group = groups_[cause];
  if (++group.count == 1) {
    group.id = overflows ? cause : id_of(result, cause);
    group.first_seen_seconds = seconds;
  }
  if (group.count == 1 || size_of(result) < size_of(group.example)) {
    group.example = result;
    group.example.evidence.reset();
  }
  return group;
}

std::vector<Group> Groups::sorted() const {
  std::vector<Group> groups(std::from_range, groups_ | std::views::values);
  std::ranges::stable_sort(groups, {},
                           [](const Group& group) { return std::pair(group.example.verdict, -group.count); });
  return groups;
}

}  // namespace opsmith
