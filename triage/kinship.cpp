#include "triage/kinship.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "backends/backend.h"
#include "triage/cause.h"
#include "triage/oddities.h"

namespace opsmith {
namespace {

std::set<std::string_view> words(std::string_view text) {
  std::set<std::string_view> all;
  for (const auto word : std::views::split(text, ' ')) all.emplace(word);
  return all;
}

bool one_quotes_the_other(std::string_view a, std::string_view b) {
  return std::ranges::includes(words(a), words(b)) || std::ranges::includes(words(b), words(a));
}

/// The share of their words that two messages have in common.
double likeness(std::string_view a, std::string_view b) {
  if (a == b) return 1;
  std::set<std::string_view> either = words(a);
  std::set<std::string_view> both = words(b);
  either.merge(both);  // What was there already stays behind.
  return static_cast<double>(both.size()) / static_cast<double>(either.size());
}

bool needs_empty(const Cause& cause) { return std::ranges::contains(cause.triggers, "empty"); }
bool needs_a_form(const Cause& cause) { return !std::ranges::all_of(cause.triggers, is_about_data); }
bool names_pass(const Cause& cause) { return !cause.pass.empty() && cause.pass != every_pass; }
bool has_unusual_type(const Cause& cause) { return cause.dtypes != Strings{"float32"}; }

bool share_an_operator(const Cause& a, const Cause& b) {
  return std::ranges::find_first_of(a.ops, b.ops) != a.ops.end();
}

/// To need `negative axes` or `run-time axes` is to need `axes`.
bool needs(const Cause& cause, const std::string& trigger) {
  return std::ranges::any_of(cause.triggers, [&](const std::string& own) {
    return own == trigger || own == "negative " + trigger || own == "run-time " + trigger;
  });
}

bool needs_all(const Cause& cause, const Strings& triggers) {
  return std::ranges::all_of(triggers, [&](const std::string& trigger) { return needs(cause, trigger); });
}

Strings without_values(Strings triggers) {
  std::erase_if(triggers, is_about_values);
  return triggers;
}

bool needs_a_non_number(const Cause& cause) { return needs(cause, "NaN") || needs(cause, "infinity"); }

std::optional<DType> rarest_type(const Cause& cause) {
  for (const DType dtype : dtypes_by_ordinariness() | std::views::reverse) {
    if (std::ranges::contains(cause.dtypes, info(dtype).name)) return dtype;
  }
  return std::nullopt;
}

/// Siblings tend to share the code that handles shapes, and each to have its own arithmetic.
bool covers_operators(const Cause& general, const Cause& other) {
  const bool is_about_shapes =
      !general.message.empty() ||
      (needs_empty(general) && (general.verdict == Verdict::wrong || has_unusual_type(general)));
  return std::ranges::all_of(general.ops, [&](const std::string& op) {
    return std::ranges::any_of(other.ops, [&](const std::string& found) {
      return op == found || (is_about_shapes && are_siblings(op, found));
    });
  });
}

/// A reduced failure that still has an unusual type needs one, and its trigger then says more than which.
bool covers_conditions(const Cause& general, const Cause& other) {
  const bool types_fit = general.dtypes == other.dtypes ||
                         (!general.triggers.empty() && has_unusual_type(general) && has_unusual_type(other));
  // A failure that goes away with the empty tensor is not one that never needed it.
  return types_fit && (needs_empty(general) == needs_empty(other) || needs_a_form(general)) &&
         needs_all(other, general.triggers);
}

/// The compiler has said where it gave up, which it does alike whatever stands around that operator.
bool explains_error(const Cause& general, const Cause& other) {
  const double alike = likeness(general.message, other.message);
  // A pass may clear the way to an error that needs none.
  if (general.pass.empty() && !other.pass.empty())
    return alike == 1 && std::ranges::includes(other.ops, general.ops);
  if (general.pass != other.pass) {
    // Or it runs into what an earlier pass has broken, and quotes the same complaint.
    const bool is_quoted = names_pass(other) && general.ops == other.ops &&
                           general.triggers == other.triggers &&
                           one_quotes_the_other(general.message, other.message);
    // A complaint that names the trigger is about that, whichever pass led up to it.
    const bool names_trigger = std::ranges::any_of(general.triggers, [&](const std::string& trigger) {
      return !is_about_data(trigger) && needs(other, trigger) && words(general.message).contains(trigger);
    });
    return is_quoted || (alike == 1 && names_trigger && share_an_operator(general, other));
  }
  // What a pass should have checked is missed by whichever operand of the fused node is looked at first.
  if (names_pass(general)) return alike >= 0.5;
  return alike == 1 && (covers_operators(general, other) || share_an_operator(general, other) ||
                        (needs_empty(general) && needs_empty(other)));
}

/// Whether a stray write kills is up to the heap, so the passes, lengths and neighbours that it needs are
/// luck.
bool is_same_crash(const Cause& general, const Cause& other) {
  if (general.verdict != Verdict::crash || other.verdict != Verdict::crash) return false;
  Strings triggers = general.triggers;
  std::erase(triggers, "long axis");
  if (!needs_all(other, triggers) || needs_empty(general) != needs_empty(other)) return false;
  if (general.ops == other.ops && general.ops.size() == 1) {
    // An empty tensor's type decides no more than the way to the kernel, and there may be a second way.
    return general.dtypes == other.dtypes || (needs_empty(other) && other.triggers.size() > triggers.size());
  }
  return general.pass == every_pass && other.pass == every_pass && share_an_operator(general, other) &&
         has_unusual_type(general) && rarest_type(general) == rarest_type(other);
}

/// One kernel that goes wrong in one manner, whichever values bring that out.
bool is_same_mishandling(const Cause& general, const Cause& other) {
  if (general.ops != other.ops || general.dtypes != other.dtypes || general.pass != other.pass) return false;
  const bool has_its_form = needs_all(other, without_values(general.triggers));
  // Lost digits show under whichever attribute happens to magnify them.
  if (general.manner == slight_manner && other.manner == slight_manner)
    return has_its_form || needs_a_form(other);
  if (!needs_a_form(general) || !has_its_form) return false;
  // Arithmetic that is too narrow for large values loses digits of ordinary ones.
  if (other.manner == slight_manner) return needs(general, "large value") && !needs_a_non_number(general);
  return general.manner == nan_manner && other.manner == nan_manner;
}

/// What needs nothing would explain any failure of its operator, but these two it does not.
bool is_beyond(const Cause& known, const Cause& other) {
  return known.triggers.empty() && known.verdict != Verdict::error &&
         (needs_a_non_number(other) || (known.manner == slight_manner && other.manner != slight_manner));
}

/// One odd value for another, whatever the type: a kernel that is careless of NaN is mostly careless of
/// infinity in the same line. What merely lets a pass fire is left out too.
Cause blurred(Cause cause) {
  cause.dtypes.clear();
  if (!cause.pass.empty()) {
    std::erase_if(cause.triggers, [](const std::string& trigger) {
      return trigger == "constant operand" || trigger.ends_with(" opset") || trigger.starts_with("run-time ");
    });
  }
  if (needs_empty(cause) && (cause.verdict == Verdict::crash || cause.verdict == Verdict::timeout))
    cause.triggers = {"empty"};
  if (std::erase_if(cause.triggers, is_about_values) > 0)
    cause.triggers.insert(cause.triggers.begin(), "large value");
  std::ranges::sort(cause.triggers);
  return cause;
}

}  // namespace

bool says_the_same(std::string_view a, std::string_view b) { return likeness(a, b) == 1; }

bool explains(const Cause& general, const Cause& other) {
  // A form of an operator that is mishandled reads and writes astray, and may then fail in any way.
  if (general.verdict == Verdict::wrong && general.ops.size() == 1 && general.ops == other.ops &&
      general.pass == other.pass && needs_a_form(general) && covers_conditions(general, other))
    return true;
  if (general.verdict != other.verdict) return false;
  if (general.verdict == Verdict::error && !general.ops.empty()) return explains_error(general, other);
  return general.pass == other.pass && says_the_same(general.message, other.message) &&
         covers_operators(general, other) && covers_conditions(general, other);
}

bool resembles(const Cause& general, const Cause& other) {
  if (explains(general, other) || is_same_crash(general, other) || is_same_mishandling(general, other))
    return true;
  if (!share_an_operator(general, other)) return false;
  const Cause a = blurred(general);
  const Cause b = blurred(other);
  // With no pass at work, a fault in several nodes is most likely that of one of them, seen from further on.
  if (a.pass.empty() && b.pass.empty() && a.ops.size() < b.ops.size() && a.verdict == Verdict::wrong &&
      std::ranges::includes(b.ops, a.ops) && std::ranges::includes(b.triggers, a.triggers) &&
      (!has_unusual_type(general) || std::ranges::includes(other.dtypes, general.dtypes)))
    return true;
  if (names_pass(a) && a.pass == b.pass) {
    if (needs_empty(a) && needs_empty(b)) return true;
    if (a.verdict != Verdict::error && a.verdict == b.verdict && a.message == b.message &&
        a.triggers == b.triggers)
      return true;
  }
  if (a.triggers.empty()) return false;
  // One oddity that an operator cannot take may stop it at any of several places.
  if (a.triggers == b.triggers && needs_empty(a) && needs_a_form(a)) return true;
  if (a.verdict != Verdict::error) return explains(a, b);
  return b.verdict == Verdict::error && a.pass.empty() && b.pass.empty() && a.ops == b.ops &&
         general.dtypes == other.dtypes && a.triggers == b.triggers;
}

bool accounts_for(const Cause& known, const Cause& other) {
  if (is_beyond(known, other)) return false;
  if (is_same_crash(known, other) || is_same_mishandling(known, other)) return true;
  const auto is_kept = [&](const std::string& trigger) {
    return !is_about_values(trigger) || std::ranges::contains(other.triggers, trigger);
  };
  return explains(known, other) || (resembles(known, other) && std::ranges::all_of(known.triggers, is_kept) &&
                                    (!has_unusual_type(known) || has_unusual_type(other)));
}

bool is_same_straying(const Cause& crash, const Cause& other) {
  return crash.verdict == Verdict::crash && crash.ops == other.ops && crash.dtypes == other.dtypes &&
         crash.triggers == other.triggers && (crash.pass == other.pass || crash.ops.size() == 1);
}

bool is_plainer(const Cause& a, const Cause& b) {
  const auto key = [](const Cause& cause) {
    return std::tuple(cause.ops.size(), cause.triggers.size(), cause.dtypes.size(), has_unusual_type(cause),
                      cause.verdict);
  };
  return key(a) < key(b);
}

}  // namespace opsmith
