#include <algorithm>
#include <map>
#include <ranges>

#include "ops/latitude.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

/// A label for each axis: a letter's code, or, for the axes of an ellipsis, -1 for the last, -2 before it...
using Labels = Ints;
using Extents = std::map<int64_t, int64_t>;

constexpr std::string_view ellipsis = "...";

struct Equation {
  std::vector<Labels> operands;
  Labels result;
  Extents extents;

  Shape shape_of(const Labels& labels) const {
    Shape shape;
    for (const int64_t label : labels) shape.push_back(extents.at(label));
    return shape;
  }
};

Labels filtered(Labels labels, auto keeps) {
  std::erase_if(labels, std::not_fn(keeps));
  return labels;
}
Labels among(const Labels& labels, const Labels& others) {
  return filtered(labels, [&](int64_t label) { return std::ranges::contains(others, label); });
}
Labels without(const Labels& labels, const Labels& others) {
  return filtered(labels, [&](int64_t label) { return !std::ranges::contains(others, label); });
}
/// Each label once, in the order of first appearance.
Labels united(std::initializer_list<Labels> lists) {
  Labels all;
  for (const int64_t label : lists | std::views::join) {
    if (!std::ranges::contains(all, label)) all.push_back(label);
  }
  return all;
}

/// The text of an equation, cut at its commas and its arrow.
struct Subscripts {
  explicit Subscripts(std::string text) {
    std::erase(text, ' ');
    if (const size_t arrow = text.find("->"); arrow != std::string::npos) {
      result = text.substr(arrow + 2);
      text.resize(arrow);
    }
    for (const auto term : std::views::split(text, ',')) operands.emplace_back(std::string_view(term));
    if (operands.empty()) operands.emplace_back();
  }

  Strings operands;
  std::optional<std::string> result;
};

Labels labels_of(std::string_view term, int64_t ellipsis_rank) {
  Labels labels;
  const size_t dots = term.find(ellipsis);
  for (size_t i = 0; i < term.size(); i += i == dots ? ellipsis.size() : 1) {
    if (i == dots) {
      for (int64_t axis = -ellipsis_rank; axis < 0; ++axis) labels.push_back(axis);
      continue;
    }
    const char letter = term[i];
    require((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'),
            "the equation's term '{}' may hold only letters and one '...'", term);
    labels.push_back(letter);
  }
  return labels;
}

Equation equation_of(const Call& call) {
  const Subscripts text(call.text("equation"));
  require(text.operands.size() == call.operand_count(), "the equation has {} term(s) for {} operand(s)",
          text.operands.size(), call.operand_count());
  Equation equation;
  std::map<int64_t, int> uses;
  int64_t ellipsis_rank = 0;
  for (size_t operand = 0; operand < call.operand_count(); ++operand) {
    const std::string& term = text.operands[operand];
    const Shape& shape = call.shape(operand);
    const int64_t unnamed = std::ssize(shape) - std::ssize(labels_of(term, 0));
    const Labels& labels = equation.operands.emplace_back(labels_of(term, unnamed));
    require(labels.size() == shape.size(), "the term '{}' does not fit shape {}", term, shape);
    ellipsis_rank = std::max(ellipsis_rank, unnamed);
    Extents own;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      require(own.try_emplace(labels[axis], shape[axis]).first->second == shape[axis],
              "the term '{}' takes a diagonal of unequal axes of {}", term, shape);
      int64_t& extent = equation.extents.try_emplace(labels[axis], 1).first->second;
      require(extent == shape[axis] || extent == 1 || shape[axis] == 1,
              "axis {} of {}, in the term '{}', must have extent {}", axis, shape, term, extent);
      if (extent == 1) extent = shape[axis];
      ++uses[labels[axis]];
    }
  }
  if (text.result) equation.result = labels_of(*text.result, ellipsis_rank);
  for (const auto& [label, count] : uses) {
    if (!text.result && (label < 0 || count == 1)) equation.result.push_back(label);
  }
  for (const int64_t label : equation.result) {
    require(uses.contains(label), "the result's '{}' is in no operand", static_cast<char>(label));
    require(std::ranges::count(equation.result, label) == 1, "the result has '{}' twice",
            static_cast<char>(label));
  }
  return equation;
}

Labels all_labels(const Equation& equation) {
  return equation.extents | std::views::keys | std::ranges::to<Labels>();
}

int64_t summed_count(const Equation& equation) {
  const Shape summed = equation.shape_of(without(all_labels(equation), equation.result));
  validate(summed);
  return element_count(summed);
}

std::string draw_equation(Draw& draw) {
  Choices& choices = draw.choices();
  if (draw.wished_shape_count() == 0 && choices.chance(0.25)) {
    return choices.pick({"ij,jk->ik", "bij,bjk->bik", "bhqd,bhkd->bhqk", "bqhd,bkhd->bhqk", "i,i", "i,j",
                         "ii", "ij->ji", "...ii->...i", "...ij,...jk", "ij,jk,kl->il", "bi,ij,bj->b"});
  }
  std::string letters = "bdijkqz";
  choices.shuffle(letters);
  letters.resize(choices.between(1, 5));
  const size_t count = std::max(draw.wished_shape_count(), choices.pick<size_t>({1, 2, 2, 2, 3}));
  const bool has_ellipsis = choices.chance(0.3);
  const auto with_ellipsis = [&](std::string term) {
    return term.insert(choices.chance(0.6) ? 0 : choices.below(term.size() + 1), ellipsis);
  };
  Strings terms;
  for (size_t operand = 0; operand < count; ++operand) {
    choices.shuffle(letters);
    const Shape* const given = draw.wished_shape(operand);
    std::string term =
        letters.substr(0, given != nullptr ? given->size() : choices.pick({0, 1, 1, 2, 2, 2, 3, 3, 3, 4}));
    if (!term.empty() && choices.chance(0.12))
      term.insert(choices.below(term.size() + 1), 1, choices.pick(term));
    terms.push_back(has_ellipsis && (operand == 0 || choices.chance(0.7)) ? with_ellipsis(term) : term);
  }
  std::string left = fmt::format("{}", fmt::join(terms, choices.chance(0.2) ? ", " : ","));
  if (!left.empty() && choices.chance(0.25)) return left;
  choices.shuffle(letters);
  std::erase_if(letters, [&](char letter) { return !left.contains(letter) || choices.chance(0.45); });
  return left + (choices.chance(0.2) ? " -> " : "->") + (has_ellipsis ? with_ellipsis(letters) : letters);
}

void draw_einsum(Draw& draw) {
  Choices& choices = draw.choices();
  const Strings terms = Subscripts(draw.text("equation", draw_equation(draw))).operands;
  int64_t ellipsis_rank = choices.between(0, 2);
  for (size_t operand = 0; operand < std::min(terms.size(), draw.wished_shape_count()); ++operand) {
    if (terms[operand].contains(ellipsis))
      ellipsis_rank = std::ssize(*draw.wished_shape(operand)) - std::ssize(labels_of(terms[operand], 0));
  }
  // A label takes room once for each time that it stands in one term. Longer sums would overflow 8 bits.
  std::map<int64_t, int64_t> repeats;
  for (const std::string& term : terms) {
    const Labels labels = labels_of(term, ellipsis_rank);
    for (const int64_t label : labels)
      repeats[label] = std::max<int64_t>(repeats[label], std::ranges::count(labels, label));
  }
  const double share = draw.dtype() == DType::int8 ? 40.0 / static_cast<double>(draw.elements())
                       : terms.size() == 1         ? 1
                                                   : 2;
  const Shape drawn =
      draw.shape({.min_rank = std::ssize(repeats), .max_rank = std::ssize(repeats), .share = share});
  Extents extents;
  for (const auto& [label, count] : repeats) {
    const int64_t extent = drawn[extents.size()];
    extents[label] = count == 1 || extent < 6 ? extent : draw.extent(6);
  }
  for (size_t operand = 0; operand < terms.size(); ++operand) {
    const Labels labels = labels_of(terms[operand], ellipsis_rank);
    Shape shape;
    for (const int64_t label : labels) shape.push_back(label < 0 && choices.chance(0.2) ? 1 : extents[label]);
    shape = draw.operand_shaped(operand, shape);
    for (size_t axis = 0; axis < std::min(shape.size(), labels.size()); ++axis) {
      if (labels[axis] >= 0 || shape[axis] != 1) extents[labels[axis]] = shape[axis];
    }
  }
}

/// A tensor whose axes have different labels, each with its full extent.
struct Labelled {
  Term term;
  Labels labels;
};

class Contraction {
 public:
  explicit Contraction(Equation equation) : equation_(std::move(equation)) {}

  /// Takes an operand's diagonals, and drops the axes along which it is broadcast.
  Labelled prepared(Term term, const Labels& written) const {
    const Shape shape = term.shape();
    const Labels labels = united({written});
    Ints order;
    Shape grouped;
    for (const int64_t label : labels) {
      int64_t& extent = grouped.emplace_back(1);
      for (int64_t axis = 0; axis < std::ssize(written); ++axis) {
        if (written[axis] != label) continue;
        order.push_back(axis);
        extent *= shape[axis];
      }
    }
    term = reshape(transpose(term, order), grouped);
    Labels kept;
    for (int64_t axis = 0; axis < std::ssize(labels); ++axis) {
      const int64_t extent = shape[std::ranges::find(written, labels[axis]) - written.begin()];
      if (extent == equation_.extents.at(labels[axis])) kept.push_back(labels[axis]);
      if (extent == grouped[axis]) continue;
      const int64_t step = (grouped[axis] - 1) / (extent - 1);
      term = node("Slice", {term}, {{"starts", 0}, {"ends", grouped[axis]}, {"axes", axis}, {"steps", step}});
    }
    return {reshape(term, equation_.shape_of(kept)), kept};
  }

  /// From left to right, each label summed as soon as nothing else has it.
  Term stepwise(const std::vector<Labelled>& operands) const {
    const auto needed_from = [&](size_t first) {
      Labels needed = equation_.result;
      for (const Labelled& operand : std::span(operands).subspan(first))
        needed = united({needed, operand.labels});
      return needed;
    };
    Labelled total = summed(operands[0], needed_from(1));
    for (size_t next = 1; next < operands.size(); ++next) {
      const Labels later = needed_from(next + 1);
      total = product(total, summed(operands[next], united({total.labels, later})), later);
    }
    return arranged(total, equation_.result);
  }

  /// As one sum of products, whose bound covers the rounding of every other order.
  Term at_once(const std::vector<Labelled>& operands) const {
    Labelled total = operands[0];
    for (size_t next = 1; next < operands.size(); ++next)
      total = product(total, operands[next],
                      next + 1 < operands.size() ? all_labels(equation_) : equation_.result);
    return arranged(total, equation_.result);
  }

 private:
  /// With its axes in that order, and an axis of 1 for each label that it lacks.
  Term arranged(const Labelled& x, const Labels& order) const {
    Ints axes;
    Shape shape;
    for (const int64_t label : order) {
      const auto found = std::ranges::find(x.labels, label);
      if (found != x.labels.end()) axes.push_back(found - x.labels.begin());
      shape.push_back(found != x.labels.end() ? equation_.extents.at(label) : 1);
    }
    return reshape(transpose(x.term, axes), shape);
  }

  /// With one axis for each group of labels.
  Term grouped(const Labelled& x, std::initializer_list<Labels> groups) const {
    Shape shape;
    for (const Labels& group : groups) shape.push_back(element_count(equation_.shape_of(group)));
    return reshape(expand(arranged(x, united(groups)), equation_.shape_of(united(groups))), shape);
  }

  Labelled summed(const Labelled& x, const Labels& needed) const {
    const Labels kept = among(x.labels, needed);
    if (kept == x.labels) return x;
    const Term sums = node("ReduceSum", {grouped(x, {kept, without(x.labels, kept)})}, {{"axes", 1}});
    return {reshape(sums, equation_.shape_of(kept)), kept};
  }

  Labelled product(const Labelled& a, const Labelled& b, const Labels& needed) const {
    const Labels batch = among(among(a.labels, b.labels), needed);
    const Labels rows = among(without(a.labels, b.labels), needed);
    const Labels columns = among(without(b.labels, a.labels), needed);
    const Labels inner = without(united({a.labels, b.labels}), needed);
    const Labels labels = united({batch, rows, columns});
    if (inner.empty()) return {arranged(a, labels) * arranged(b, labels), labels};
    const Term sums = node("MatMul", {grouped(a, {batch, rows, inner}), grouped(b, {batch, inner, columns})});
    return {reshape(sums, equation_.shape_of(labels)), labels};
  }

  Equation equation_;
};

Terms contracted(const Expansion& x) {
  const Equation equation = equation_of(x);
  if (summed_count(equation) == 0) return expand(x[0].scalar(0), x.result().shape);
  // MatMul and ReduceSum take no narrower integers.
  const bool widens = x.profile() == nullptr && is_integer(x.dtype()) && info(x.dtype()).bits < 32;
  const Contraction contraction(equation);
  std::vector<Labelled> operands;
  for (size_t i = 0; i < x.operand_count(); ++i)
    operands.push_back(contraction.prepared(widens ? cast(x[i], DType::int32) : x[i], equation.operands[i]));

  Term y = contraction.stepwise(operands);
  if (x.profile() == nullptr || operands.size() == 1) return cast(y, x.dtype());
  const auto has_own_sum = [&](size_t i) {
    return !without(operands[i].labels, united({operands[1 - i].labels, equation.result})).empty();
  };
  if (operands.size() == 2 && !has_own_sum(0) && !has_own_sum(1)) return y;
  // Orders differ in what overflows, and in what is rounded to a 16-bit type on the way.
  for (size_t turn = 1; operands.size() > 2 && turn < 3; ++turn) {
    std::ranges::rotate(operands, operands.begin() + 1);
    y = hull(y, contraction.stepwise(operands));
  }
  return hull(y, contraction.at_once(operands));
}

Domain einsum_domain(const Call& call, size_t operand, const Domain& result) {
  const Domain small = is_integer(call.dtype()) && info(call.dtype()).bits <= 16 ? Domain{-1, 2} : Domain{};
  return keeps_sign(call, operand, result) & (call.dtype() == DType::int8 ? Domain{-1, 1} : small);
}

}  // namespace

std::vector<Operator> einsum() {
  return {{
      .name = "Einsum",
      .draw = draw_einsum,
      .domain = einsum_domain,
      .infer =
          [](const Call& call) {
            const Equation equation = equation_of(call);
            summed_count(equation);
            return TensorType{call.dtype(), equation.shape_of(equation.result)};
          },
      .decomposition = contracted,
      .terms = [](const Call& call) { return summed_count(equation_of(call)); },
  }};
}

}  // namespace opsmith::families
