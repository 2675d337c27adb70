#include "oracle/inputs.h"

#include <algorithm>
#include <array>

#include "ops/registry.h"
#include "oracle/values.h"

namespace opsmith {
namespace {

/// A shorter sum has so few roundings that the sparse set would add nothing.
constexpr int64_t long_sum = 64;
constexpr double sparse_terms = 16;
/// Sums of products of small integers stay below 2^24 up to about these lengths.
constexpr int64_t longest_sum_of_small_integers = int64_t{1} << 13;
constexpr int64_t longest_sum_of_units = int64_t{1} << 21;

/// Inputs of one size get their elements in the same places, so that their products are not all zero.
void fill_sparsely(const Tensor& tensor, double density, uint64_t seed, auto draw) {
  std::ranges::fill(tensor.bytes(), std::byte{});
  const int64_t size = tensor.size();
  const auto longest_gap = static_cast<int64_t>(2 / density);
  Choices places(derive_seed(seed, size));
  for (int64_t i = 0; i < size; i += places.between(1, longest_gap)) draw(i);
  draw(size - 1);
}

void fill_boundary(const Tensor& tensor, int64_t longest_sum, Choices& choices, Values& values) {
  const int64_t size = tensor.size();
  if (choices.chance(0.06)) {
    // All alike, which is where normalisations divide by zero and any-reductions find nothing.
    const Choices first = choices;
    fill_densely(tensor, choices, [&](int64_t i) {
      choices = first;
      values.tie(i);
    });
    return;
  }
  fill_densely(tensor, choices, [&](int64_t i) { values.tie(i); });
  // One NaN spoils a whole sum, so there are few enough to leave most sums alone.
  const int64_t rarity = 4 * longest_sum;
  for (int64_t count = std::min<int64_t>(size / rarity, 2048); count > 0; --count)
    values.extreme(choices.between(0, size - 1));
  for (const int64_t place : {int64_t{0}, size / 2, size - 1}) {
    if (choices.chance(size >= 2 * rarity ? 0.7 : 0.3)) values.extreme(place);
  }
}

}  // namespace

std::vector<Domain> domains_of(const Graph& graph) {
  std::vector<Domain> domains(graph.values.size());
  for (const Node& node : graph.nodes | std::views::reverse) {
    const DomainRule& rule = operator_named(node.op).domain;
    if (!rule) continue;
    const Call call(graph, node);
    for (size_t position = 0; position < node.operands.size(); ++position) {
      const ValueId operand = node.operands[position];
      if (operand != absent)
        domains[operand] = domains[operand] & rule(call, position, domains[node.results[0]]);
    }
  }
  return domains;
}

std::string_view to_string(InputSet set) {
  constexpr std::array names = {"ordinary", "exact", "boundary", "sparse"};
  return names.at(std::to_underlying(set));
}

InputMaker::InputMaker(const Graph& graph, int64_t longest_sum, bool finite_only, bool narrow_integers)
    : graph_(graph),
      longest_sum_(longest_sum),
      finite_only_(finite_only),
      narrow_integers_(narrow_integers),
      domains_(domains_of(graph)) {
  for (const ValueId input : graph.inputs)
    largest_input_ = std::max(largest_input_, graph.type(input).size());
}

std::vector<InputSet> InputMaker::sets(int count) const {
  using enum InputSet;
  std::vector<InputSet> sets = {ordinary, exact, boundary, sparse};
  sets.resize(std::clamp(count, 1, 4));
  const auto inputs = std::views::iota(size_t{0}, graph_.inputs.size());
  if (std::ranges::all_of(inputs, [&](size_t input) { return density(sparse, input) == 1; }))
    std::erase(sets, sparse);
  if (std::ranges::all_of(graph_.inputs,
                          [&](ValueId input) { return graph_.values[input].contents.has_value(); }))
    sets.resize(1);
  return sets;
}

double InputMaker::density(InputSet set, size_t input) const {
  const ValueId id = graph_.inputs[input];
  const Domain& domain = domains_[id];
  const TensorType& type = graph_.type(id);
  const bool may_be_zero = domain.low <= 0 && domain.high >= 0 && !domain.nonzero;
  if (!may_be_zero || !is_float(type.dtype) || type.size() < largest_input_ || type.size() == 0) return 1;
  const auto terms = static_cast<double>(longest_sum_);
  if (set == InputSet::sparse && longest_sum_ >= long_sum) return sparse_terms / terms;
  if (set == InputSet::exact && longest_sum_ > longest_sum_of_units) return longest_sum_of_units / terms / 4;
  return 1;
}

void InputMaker::fill(InputSet set, uint64_t seed, std::span<const Tensor> inputs) const {
  seed = derive_seed(seed, to_string(set));
  for (size_t input = 0; input < inputs.size(); ++input) {
    const Tensor& tensor = inputs[input];
    const ValueId id = graph_.inputs[input];
    if (tensor.size() == 0) continue;
    if (const auto& contents = graph_.values[id].contents) {
      std::ranges::copy(contents->bytes(), tensor.bytes().begin());
      continue;
    }
    tensor.bytes().back() = {};  // A 4-bit tensor may leave half of it unused.
    Choices choices(derive_seed(seed, input));
    const bool is_narrowed = narrow_integers_ && tensor.dtype() == DType::int64;
    Values values(tensor, domains_[id], {graph_.nodes.size() == 1 && !is_narrowed, finite_only_, is_narrowed},
                  choices);
    const auto draw = [&](int64_t i) {
      if (set != InputSet::exact) return values.ordinary(i);
      values.exact(i, longest_sum_ > longest_sum_of_small_integers);
    };
    if (set == InputSet::boundary) {
      fill_boundary(tensor, longest_sum_, choices, values);
    } else if (const double share = density(set, input); share < 1) {
      fill_sparsely(tensor, share, seed, draw);
    } else {
      fill_densely(tensor, choices, draw);
    }
  }
}

}  // namespace opsmith
