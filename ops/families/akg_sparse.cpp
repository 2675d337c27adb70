#include <algorithm>

#include "ops/akg_rules.h"

// Compressed sparse rows: entry k lies in column indices[k], and row r has the entries from indptr[r] up to
// indptr[r + 1]. Axes of dense_shape past the second are dense, and each entry has them.

namespace opsmith::families {
namespace {

using namespace akg;

/// The shape of the whole matrix, checked against the first two operands.
Shape dense_shape(const Call& call) {
  const Shape shape = call.integers("dense_shape");
  validate(shape);
  require(shape.size() >= 2 && shape[0] > 0 && shape[1] > 0, "dense_shape {} has no rows or no columns",
          shape);
  require(call.shape(0) == Shape{shape[0] + 1} && call.rank(1) == 1,
          "{} rows need an indptr of one more, and a list of indices, not {} and {}", shape[0], call.shape(0),
          call.shape(1));
  return shape;
}

Shape entries_shape(Shape dense, int64_t count) {
  dense.erase(dense.begin());
  dense.front() = count;
  return dense;
}

const Term& entries(const Call& call, const Operands& x) {
  const Shape expected = entries_shape(dense_shape(call), call.shape(1)[0]);
  require(call.shape(2) == expected, "the values must have shape {}, not {}", expected, call.shape(2));
  return x[2];
}

/// Each entry's row: the number of later rows that start at or before it.
Term rows_of_entries(const Call& call, const Operands& x) {
  const int64_t rows = dense_shape(call)[0];
  const int64_t count = call.shape(1)[0];
  const Term zero = x[0].constant(Tensor({DType::int64, {}}));
  if (rows == 1) return expand(zero, {count});
  const Term starts = slice(x[0], 0, 1, rows);
  const Term started = segment_sums(expand(zero.scalar(1), starts.shape()), starts, count + 1);
  return node("CumSum", {slice(started, 0, 0, count), zero});
}

/// The elements of a dense operand, which broadcasts to the whole matrix, at the entries.
Term at_entries(const Call& call, const Operands& x) {
  const Shape whole = dense_shape(call);
  Shape shape = x.back().shape();
  require(broadcasts_to(shape, whole), "shape {} does not broadcast to dense_shape {}", shape, whole);
  shape.insert(shape.begin(), whole.size() - shape.size(), 1);
  Term positions = cast(x[1], DType::int64);
  if (shape[1] == 1) positions = expand(positions.scalar(0), positions.shape());
  if (shape[0] > 1) {
    const Term rows = rows_of_entries(call, x);
    positions = positions + rows * rows.scalar(static_cast<double>(shape[1]));
  }
  const Term gathered =
      node("Gather", {reshape(x.back(), entries_shape(shape, shape[0] * shape[1])), positions});
  return expand(gathered, entries_shape(whole, call.shape(1)[0]));
}

Terms gather(const Call& call, const Operands& x) { return at_entries(call, x); }
Terms multiply(const Call& call, const Operands& x) { return entries(call, x) * at_entries(call, x); }
Terms divide(const Call& call, const Operands& x) { return entries(call, x) / at_entries(call, x); }

Terms reduce_sum(const Call& call, const Operands& x) {
  Shape shape = dense_shape(call);
  const int64_t axis = call.axis(std::ssize(shape));
  require(axis < 2, "axis must be that of the rows or the columns");
  const Term sums =
      segment_sums(entries(call, x), axis == 1 ? rows_of_entries(call, x) : x[1], shape[1 - axis]);
  shape[axis] = 1;
  return reshape(sums, shape);
}

Terms product(const Call& call, const Operands& x) {
  const Shape shape = dense_shape(call);
  require(shape.size() == 2 && (call.rank(3) == 1 || call.rank(3) == 2) && call.shape(3)[0] == shape[1],
          "a matrix of shape {} cannot multiply shape {}", shape, call.shape(3));
  const Term factors =
      call.rank(3) == 1 ? entries(call, x) : reshape(entries(call, x), {call.shape(1)[0], 1});
  const Term terms = factors * node("Gather", {x[3], x[1]});
  return segment_sums(terms, rows_of_entries(call, x), shape[0]);
}

/// Settles all but the dense operand, and gives the shape of the whole matrix.
Shape draw_matrix(Draw& draw, bool may_have_dense_axes) {
  Choices& choices = draw.choices();
  const Shape* wished = draw.wished_shape(0);
  Shape proposed{wished != nullptr && wished->size() == 1 ? wished->front() - 1 : draw.extent(24),
                 draw.extent(24)};
  if (may_have_dense_axes && wished == nullptr && choices.chance(0.3)) proposed.push_back(draw.extent(8));
  const Shape shape = draw.integers("dense_shape", proposed);
  validate(shape);
  require(shape.size() >= 2 && shape[0] > 0, "dense_shape {} has no rows or no columns", shape);
  const int64_t count = element_count(draw.operand_shaped(1, {draw.extent(shape[0] * shape[1])}));
  if (wished != nullptr) {
    draw.operand(0);
  } else {
    Ints starts{0, count};
    while (std::ssize(starts) <= shape[0]) starts.push_back(choices.between(0, count));
    std::ranges::sort(starts);
    draw.constant(0, Tensor::of_integers({draw.dtype(0), {shape[0] + 1}}, starts));
  }
  if (draw.has("values")) draw.operand_shaped(2, entries_shape(shape, count));
  return shape;
}

void draw_with_dense(Draw& draw) {
  draw.operand_shaped(draw.signature().operands.size() - 1, draw.narrowed(draw_matrix(draw, true)));
}

void draw_reduction(Draw& draw) {
  draw_matrix(draw, true);
  draw.integer("axis", draw.choices().between(0, 1));
}

template <int64_t MostColumns>
void draw_product(Draw& draw) {
  draw.operand_shaped(3, {draw_matrix(draw, false)[1], draw.extent(MostColumns)});
}

/// Row starts in any order mean the same as in ascending order, so every input in these ranges is a matrix.
Domain structure(const Call& call, size_t operand, const Domain& /*result*/) {
  if (operand > 1) return {};
  return position_below(operand == 0 ? call.shape(1)[0] + 1 : call.integers("dense_shape")[1]);
}

Operator sparse(std::string name, std::string description, std::initializer_list<const char*> operands,
                Formula formula, void (*draw)(Draw&)) {
  Signature signature = with_indices(uniform(std::move(description), operands, floats(),
                                             {{"dense_shape", required(AttributeKind::integers)}}),
                                     {0, 1});
  signature.since_opset = first_opset_that_scatters_sums;
  Operator record{
      .name = std::move(name), .signature = std::move(signature), .draw = draw, .domain = structure};
  if (formula == reduce_sum) record.signature->attributes.emplace("axis", usually(int64_t{1}));
  if (formula == reduce_sum || formula == product)
    record.terms = [](const Call& call) { return call.shape(1)[0]; };
  if (formula == divide) {
    record.domain = [](const Call& call, size_t operand, const Domain& result) {
      return operand == 3 ? nonzero : structure(call, operand, result);
    };
  }
  return defined_by(formula, std::move(record));
}

}  // namespace

std::vector<Operator> akg_sparse() {
  const std::initializer_list<const char*> all = {"indptr", "indices", "values", "dense"};
  return {
      sparse("CSRGather", "A dense tensor's elements at a sparse matrix's entries.",
             {"indptr", "indices", "dense"}, gather, draw_with_dense),
      sparse("CSRMul", "A sparse matrix's values, times a dense tensor's at the same places.", all, multiply,
             draw_with_dense),
      sparse("CSRDiv", "A sparse matrix's values, over a dense tensor's at the same places.", all, divide,
             draw_with_dense),
      sparse("CSRReduceSum", "The dense sums of a sparse matrix along one axis, which stays.",
             {"indptr", "indices", "values"}, reduce_sum, draw_reduction),
      sparse("CSRMV", "A sparse matrix times a dense column.", all, product, draw_product<1>),
      sparse("CSRMM", "A sparse matrix times a dense matrix.", all, product, draw_product<16>),
  };
}

}  // namespace opsmith::families
