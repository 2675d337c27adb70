#include "triage/groups.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <tuple>

#include "graph/choices.h"
#include "triage/kinship.h"

namespace opsmith {
namespace {

constexpr size_t most_variants = 64;

std::string id_of(const Cause& cause) {
  constexpr int most_operators = 3;
  std::string id(to_string(cause.verdict));
  for (const std::string& op : cause.ops | std::views::take(most_operators)) id += '-' + op;
  const std::string text = fmt::format("{} {} {}", cause.ops, conditions_text(cause), cause.message);
  return fmt::format("{}-{:08x}", id, static_cast<uint32_t>(derive_seed(0, text)));
}

/// A shorter name comes first, so that case 9 is preferred to case 10.
auto size_of(const Result& result) {
  return std::tuple(!result.is_reduced, result.nodes, result.elements, result.name.size(),
                    std::string_view(result.name));
}

Result example_from(const Result& result) {
  Result example = result.reduced ? *result.reduced : result;
  example.evidence.reset();
  return example;
}

void note_variant(Group& group, const Cause& cause) {
  if (cause != group.cause && group.variants.size() < most_variants &&
      !std::ranges::contains(group.variants, cause))
    group.variants.push_back(cause);
}

}  // namespace

Groups::Added Groups::add(const Result& result, double seconds) {
  const Cause cause = cause_of(result);
  auto found = std::ranges::find_if(groups_, [&](const Group& group) {
    if (group.cause == cause || std::ranges::contains(group.variants, cause)) return true;
    // A plainer form of the same fault takes the group over.
    return resembles(group.cause, cause) &&
           !(result.reduced && is_plainer(cause, group.cause) && resembles(cause, group.cause));
  });
  if (found == groups_.end()) {
    const bool overflows = groups_.size() >= limit_;
    const std::string id = overflows ? fmt::format("{}-others", to_string(result.verdict)) : id_of(cause);
    found = std::ranges::find(groups_, id, &Group::id);
    if (found == groups_.end()) {
      Group group{id, cause, {}, example_from(result), 1, seconds};
      for (const Cause& guise : result.guises) note_variant(group, guise);
      return open(std::move(group));
    }
  }
  Group& group = *found;
  ++group.count;
  note_variant(group, cause);
  for (const Cause& guise : result.guises) note_variant(group, guise);
  // A case that was only put down to a cause may come in before the one that was reduced to it.
  const bool is_example =
      cause == group.cause && size_of(result.reduced ? *result.reduced : result) < size_of(group.example);
  if (is_example) group.example = example_from(result);
  return {group, is_example};
}

Groups::Added Groups::open(Group group) {
  Strings retired;
  std::erase_if(groups_, [&](const Group& special) {
    if (!resembles(group.cause, special.cause)) return false;
    retired.push_back(special.id);
    group.count += special.count;
    group.first_seen_seconds = std::min(group.first_seen_seconds, special.first_seen_seconds);
    note_variant(group, special.cause);
    for (const Cause& variant : special.variants) note_variant(group, variant);
    return true;
  });
  return {groups_.emplace_back(std::move(group)), true, std::move(retired)};
}

std::vector<Group> Groups::sorted() const {
  std::vector<Group> groups = groups_;
  std::ranges::sort(groups, {}, [](const Group& group) {
    return std::tuple(group.cause.verdict, -group.count, std::string_view(group.id));
  });
  return groups;
}

}  // namespace opsmith
