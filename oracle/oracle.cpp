#include "oracle/oracle.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "graph/minifloat.h"
#include "numerics/leaf.h"
#include "ops/evaluate.h"
#include "ops/lower.h"
#include "ops/registry.h"
#include "oracle/comparison.h"

namespace opsmith {
namespace {

double picked(Pick pick, const Interval& allowed, DType dtype) {
  const auto inward = [&](double end, double (*round)(double)) {
    if (!is_float(dtype) || !std::isfinite(end)) return end;
    const double ulp = ulp_at(end, info(dtype).format);
    return round(end / ulp) * ulp;
  };
  if (pick == Pick::low) return allowed.may_be_nan ? not_a_number : inward(allowed.low, std::ceil);
  if (pick == Pick::high) return inward(allowed.high, std::floor);
  const double middle = std::midpoint(allowed.low, allowed.high);
  // Rounding cannot take a finite middle out of bounds that hold any number of the type.
  if (is_float(dtype) && std::abs(middle) <= info(dtype).format.max) return middle;
  return std::max(std::min(inward(allowed.high, std::floor), std::isfinite(middle) ? middle : 0),
                  inward(allowed.low, std::ceil));
}

Int128 picked(Pick pick, const IntegerRange& allowed) {
  if (pick == Pick::example) return (allowed.low + allowed.high) / 2;
  return pick == Pick::low ? allowed.low : allowed.high;
}

Tensor picked(Pick pick, Source& allowed) {
  const Tensor tensor(allowed.type());
  allowed.scan(0, allowed.size(), [&](int64_t start, const Intervals& tile) {
    for (int64_t i = 0; i < tile.size(); ++i) {
      if (tile.holds_integers()) {
        tensor.set_integer(start + i, picked(pick, tile.integer(i)));
      } else {
        tensor.set_real(start + i, picked(pick, tile.real(i), tensor.dtype()));
      }
    }
  });
  return tensor;
}

}  // namespace

Coverage& Coverage::operator+=(const Coverage& other) {
  return *this = {numbers + other.numbers, pinned + other.pinned, sharp + other.sharp, size + other.size};
}

Coverage Judgement::coverage(size_t count) const {
  Coverage total;
  for (const Coverage& output : std::span(outputs).first(std::min(count, outputs.size()))) total += output;
  return total;
}

Oracle::Oracle(const Graph& graph, const Profile& profile, Start start)
    : profile_(profile), start_(start), graph_(lower_to_references(graph, profile).graph) {}

int64_t Oracle::longest_sum() const {
  int64_t longest = 1;
  for (const Node& node : graph_.nodes) {
    if (const auto& terms = operator_named(node.op).terms)
      longest = std::max(longest, terms(Call(graph_, node)));
  }
  return longest;
}

std::vector<Lazy> Oracle::allowed(std::span<const Tensor> inputs, std::span<const Tensor> outputs) const {
  std::vector<Lazy> leaves;
  for (const Tensor& input : inputs) leaves.push_back(given(input, profile_));
  std::vector<ValueId> wanted;
  std::map<ValueId, Lazy> restarts;
  for (const Output& output : graph_.outputs) {
    if (start_ == Start::outputs) restarts[output.value] = observed(outputs[wanted.size()], profile_);
    wanted.push_back(output.value);
  }
  return evaluate(graph_, std::move(leaves), wanted, profile_, restarts);
}

Judgement Oracle::judge(std::span<const Tensor> inputs, std::span<const Tensor> outputs,
                        bool measures_ulp) const {
  std::vector<Lazy> bounds = allowed(inputs, outputs);
  // Outputs of one size advance together, so that what they share is computed once. After a restart they
  // share nothing.
  std::map<int64_t, std::vector<size_t>> groups;
  for (size_t i = 0; i < outputs.size(); ++i)
    groups[start_ == Start::inputs ? outputs[i].size() : static_cast<int64_t>(i)].push_back(i);

  Judgement judgement{.outputs = std::vector<Coverage>(outputs.size())};
  const auto producer = [&](size_t output) { return graph_.values[graph_.outputs[output].value].producer; };
  for (const auto& [key, members] : groups) {
    std::vector<Comparison> comparisons;
    for (const size_t i : members)
      comparisons.emplace_back(graph_.outputs[i].name, std::move(bounds[i]), outputs[i], measures_ulp);
    const int64_t size = outputs[members[0]].size();
    for (int64_t start = 0; start < size; start += tile_size) {
      for (Comparison& comparison : comparisons) comparison.advance(start);
    }
    for (size_t k = 0; k < members.size(); ++k) {
      const simd::Tally& tally = comparisons[k].tally();
      judgement.outputs[members[k]] = {size - tally.must_be_nan, tally.pinned, tally.sharp, size};
      judgement.worst_ulp = std::max(judgement.worst_ulp, comparisons[k].worst_ulp());
      if (tally.wrong > 0 &&
          (!judgement.mismatch || producer(members[k]) < producer(judgement.wrong_output))) {
        judgement.mismatch = comparisons[k].mismatch();
        judgement.wrong_output = members[k];
      }
    }
  }
  return judgement;
}

std::vector<Tensor> Oracle::values(Pick pick, std::span<const Tensor> inputs,
                                   std::span<const Tensor> outputs) const {
  std::vector<Tensor> all;
  for (const Lazy& output : allowed(inputs, outputs)) all.push_back(picked(pick, *output));
  return all;
}

}  // namespace opsmith
