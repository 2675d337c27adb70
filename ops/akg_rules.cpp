#include "ops/akg_rules.h"

#include <algorithm>

#include "ops/builder.h"

namespace opsmith::akg {

using enum DType;

const DTypes& floats() {
  static const DTypes dtypes{float16, float32, float64};
  return dtypes;
}

const DTypes& numbers() {
  static const DTypes dtypes{float16, float32, float64, int32, int64};
  return dtypes;
}

const DTypes& storables() {
  static const DTypes dtypes{float16, float32, float64, int8,   int16,  int32,
                             int64,   uint8,   uint16,  uint32, uint64, boolean};
  return dtypes;
}

const DTypes& indices() {
  static const DTypes dtypes{int32, int64};
  return dtypes;
}

Signature uniform(std::string description, std::initializer_list<const char*> operands, const DTypes& dtypes,
                  decltype(Signature::attributes) attributes) {
  Signature signature{.results = {{"result", "T", dtypes}},
                      .attributes = std::move(attributes),
                      .description = std::move(description)};
  for (const char* name : operands) signature.operands.push_back({name, "T", dtypes});
  return signature;
}

Signature with_result(Signature signature, DTypes dtypes) {
  signature.results = {{"result", "Result", std::move(dtypes)}};
  return signature;
}

Signature with_indices(Signature signature, std::initializer_list<size_t> positions) {
  for (const size_t position : positions) {
    signature.operands[position].type_name = "Index";
    signature.operands[position].dtypes = indices();
  }
  return signature;
}

Operator defined_by(Formula formula, Operator record) {
  record.decomposition = [formula](const Expansion& call) { return formula(call, call.operands()); };
  if (record.infer) return record;
  record.infer = [formula](const Call& call) {
    GraphBuilder scratch(call.opset(), GraphBuilder::TypeChecks::none);
    Operands operands;
    for (size_t i = 0; i < call.operand_count(); ++i)
      operands.emplace_back(scratch, scratch.input({}, call.type(i)));
    Types types;
    for (const Term& result : formula(call, operands)) types.push_back(result.type());
    return types;
  };
  return record;
}

Term segment_sums(const Term& rows, const Term& ids, int64_t count) {
  Shape sums = rows.shape();
  Shape positions = ids.shape();
  require(std::ranges::mismatch(positions, sums).in1 == positions.end(),
          "shape {} does not start with the segment ids' {}", sums, positions);
  sums.erase(sums.begin(), sums.begin() + ids.rank());
  sums.insert(sums.begin(), count);
  validate(sums);
  positions.push_back(1);
  return node("ScatterND", {expand(rows.scalar(0), sums), reshape(cast(ids, int64), positions), rows},
              {{"reduction", "add"}});
}

Domain position_below(int64_t extent) {
  return {.low = 0, .high = static_cast<double>(extent - 1), .binding = true};
}

}  // namespace opsmith::akg
