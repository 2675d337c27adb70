// Operators that read or write at positions that an operand gives.
#include "numerics/movement.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

Operator gather() {
  return {
      .name = "Gather",
      .draw =
          [](Draw& draw) {
            const Shape data =
                draw.operand(0, {.min_rank = 1, .max_rank = 4, .may_be_empty = false, .axes = "axis"});
            const int64_t extent = data[draw.axis(std::ssize(data))];
            draw.operand(1, {.max_rank = 3,
                             .share = static_cast<double>(extent) /
                                      static_cast<double>(std::max<int64_t>(element_count(data), 1))});
          },
      .domain =
          [](const Call& call, size_t operand, const Domain& result) {
            return operand == 0 ? result : index_into(call.shape()[call.axis(call.rank())]);
          },
      .infer =
          [](const Call& call) {
            const int64_t axis = call.axis(call.rank());
            require(call.shape()[axis] > 0 || call.type(1).size() == 0,
                    "axis {} of {} has no element to index", axis, call.shape());
            TensorType type = call.type(0);
            type.shape.insert(type.shape.erase(type.shape.begin() + axis), call.shape(1).begin(),
                              call.shape(1).end());
            return type;
          },
      .reference =
          [](const Evaluation& x) { return reshaped(taken(x[0], x.axis(x.rank()), x[1]), x.result().shape); },
  };
}

}  // namespace

std::vector<Operator> indexing() { return {gather()}; }

}  // namespace opsmith::families
