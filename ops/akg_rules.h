#pragma once

#include <vector>

#include "ops/rules.h"

/// What the records of AKG's operators share. None is in ONNX, so each is defined by a formula in operators
/// that are.
namespace opsmith::akg {

const DTypes& floats();
const DTypes& numbers();
const DTypes& storables();  ///< Numbers of every width, and bool.
const DTypes& indices();

/// A signature whose operands and result all have one type, unless more is said.
Signature uniform(std::string description, std::initializer_list<const char*> operands, const DTypes& dtypes,
                  decltype(Signature::attributes) attributes = {});
Signature with_result(Signature signature, DTypes dtypes);
/// Gives some operands a type of their own, one of `indices()`.
Signature with_indices(Signature signature, std::initializer_list<size_t> positions);

inline FormalAttribute required(AttributeKind kind) { return {.kind = kind, .required = true}; }
inline FormalAttribute usually(const Attribute& value) { return {.kind = kind_of(value), .fallback = value}; }

using Operands = std::vector<Term>;
using Formula = Terms (*)(const Call& call, const Operands& x);

/// Makes the formula the record's decomposition and, unless it has one, its shape rule: the types that it
/// gives.
Operator defined_by(Formula formula, Operator record);

/// ScatterND could not add before.
constexpr int first_opset_that_scatters_sums = 16;

/// Sums `rows`, whose first axes are those of `ids`, into `count` segments.
Term segment_sums(const Term& rows, const Term& ids, int64_t count);
/// Positions from 0 below `extent`; anything else is undefined.
Domain position_below(int64_t extent);

}  // namespace opsmith::akg
