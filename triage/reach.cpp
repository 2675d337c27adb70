#include "triage/reach.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "oracle/inputs.h"
#include "runner/specimen.h"
#include "triage/cause.h"
#include "triage/oddities.h"

namespace opsmith {
namespace {

/// The large ones overflow when squared, swamp their neighbours, or merely cost them digits.
constexpr std::array stand_ins = {not_a_number, infinity, -infinity, 1e30, 1e9, 1e3, 33.3};
constexpr uint64_t fresh_draws = 4;

Oddities kinds_of(double value) {
  Oddities kinds;
  for (const OddValue& kind : odd_values()) {
    if (kind.includes(value)) kinds.emplace(kind.name);
  }
  return kinds;
}

/// Integers are left alone: theirs are mostly indices, and they have no other kind of odd value.
std::optional<Graph> with_stand_in(Graph draft, const OddValue& kind, double stand_in) {
  bool has_changed = false;
  for (const ValueId leaf : leaves_of(draft).data) {
    Tensor& contents = *draft.values[leaf].contents;
    if (!is_float(contents.dtype())) continue;
    contents = contents.clone();
    const double most = std::isfinite(stand_in) ? info(contents.dtype()).format.max : infinity;
    for (int64_t i = 0; i < contents.size(); ++i) {
      if (!kind.includes(contents.real(i))) continue;
      contents.set_real(i, std::min(stand_in, most));
      has_changed = true;
    }
  }
  if (!has_changed) return std::nullopt;
  // One non-number for another leaves no domain that the specimen was inside.
  return std::isfinite(stand_in) || kind.name == "large value" ? rebuilt_if_sound(draft) : draft;
}

Strings triggers_with(const Cause& cause, const Graph& changed, double stand_in) {
  const Oddities present = oddities_of(changed, leaves_of(changed));
  Oddities triggers = kinds_of(stand_in);
  triggers.insert_range(cause.triggers);
  std::erase_if(triggers, [&](const std::string& trigger) { return !present.contains(trigger); });
  return {triggers.begin(), triggers.end()};
}

Graph with_fresh_values(const Graph& specimen, uint64_t seed) {
  Graph open = specimen;
  for (const ValueId leaf : leaves_of(specimen).data) {
    if (open.values[leaf].is_input) open.values[leaf].contents.reset();
  }
  std::vector<Tensor> inputs;
  for (const TensorType& type : open.input_types()) inputs.emplace_back(storage_type(type));
  InputMaker(open, 1, true).fill(seed % 2 == 0 ? InputSet::ordinary : InputSet::exact, seed, inputs);
  return specimen_of(open, inputs);
}

}  // namespace

std::vector<Cause> guises_of(const Cause& cause, const Graph& specimen, Backend& backend,
                             const CheckOptions& options) {
  const bool is_finite_only = options.profile.finite_only || backend.info().finite_only;
  std::vector<Cause> guises;
  for (const OddValue& kind : odd_values()) {
    if (!is_glaring(std::string(kind.name)) || !std::ranges::contains(cause.triggers, kind.name)) continue;
    for (const double stand_in : stand_ins) {
      const std::optional<Graph> changed = with_stand_in(specimen, kind, stand_in);
      if (!changed || (is_finite_only && !std::isfinite(stand_in))) continue;
      const Result result = run_specimen(*changed, backend, options);
      if (!result.mismatch) continue;
      Cause& guise = guises.emplace_back(cause);
      guise.triggers = triggers_with(cause, *changed, stand_in);
      guise.manner = manner_of(result);
    }
  }
  return guises;
}

bool is_of_a_kind(const Graph& a, const Graph& b) {
  return a.operator_names() == b.operator_names() && dtype_names(a) == dtype_names(b);
}

std::optional<Graph> passing_on_other_values(const Graph& specimen, Backend& backend,
                                             const CheckOptions& options) {
  for (uint64_t seed = 0; seed < fresh_draws; ++seed) {
    Graph near = with_fresh_values(specimen, seed);
    if (run_specimen(near, backend, options).verdict == Verdict::pass) return near;
  }
  return std::nullopt;
}

}  // namespace opsmith
