#include "numerics/elementwise.h"
#include "numerics/leaf.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

using Relation = Lazy (*)(const Lazy&, const Lazy&);

Operator relation(const char* name, std::vector<std::string> aliases, Relation holds) {
  return {.name = name,
          .aliases = std::move(aliases),
          .draw = draw_binary,
          .infer = broadcast_bool,
          .reference = [holds](const Evaluation& x) { return holds(x[0], x[1]); }};
}

Lazy logical_not(const Lazy& x) { return apply(simd::Unary::logical_not, x, DType::boolean); }

Operator is_inf() {
  return {
      .name = "IsInf",
      .draw =
          [](Draw& draw) {
            draw_unary(draw);
            draw.flag("detect_negative", 0.7);
            draw.flag("detect_positive", 0.7);
          },
      .infer = broadcast_bool,
      .reference =
          [](const Evaluation& x) {
            // Nothing equals NaN, so it stands for a sign that is not wanted.
            const auto is = [&](const char* flag, double value) {
              return equal(x[0], scalar(DType::float64, x.flag(flag) ? value : not_a_number));
            };
            return maximum(is("detect_negative", -infinity), is("detect_positive", infinity));
          },
  };
}

}  // namespace

std::vector<Operator> logic() {
  return {
      relation("Equal", {}, equal),
      relation("Less", {}, less),
      relation("LessOrEqual", {"LessEqual"}, less_or_equal),
      relation("Greater", {}, [](const Lazy& a, const Lazy& b) { return less(b, a); }),
      relation("GreaterOrEqual", {"GreaterEqual"},
               [](const Lazy& a, const Lazy& b) { return less_or_equal(b, a); }),
      relation("And", {"LogicalAnd"}, minimum),
      relation("Or", {"LogicalOr"}, maximum),
      relation("Xor", {"LogicalXor"}, [](const Lazy& a, const Lazy& b) { return logical_not(equal(a, b)); }),
      {.name = "Not",
       .aliases = {"LogicalNot"},
       .draw = draw_unary,
       .infer = same_type,
       .reference = [](const Evaluation& x) { return logical_not(x[0]); }},
      {.name = "IsNaN",
       .draw = draw_unary,
       .infer = broadcast_bool,
       .reference = [](const Evaluation& x) { return apply(simd::Unary::is_nan, x[0], DType::boolean); }},
      is_inf(),
      {.name = "Where",
       .aliases = {"Select"},
       .draw = [](Draw& draw) { draw_broadcast(draw, 3); },
       .domain = keeps_values,
       .infer = [](const Call& call) { return TensorType{call.dtype(1), common_shape(call)}; },
       .reference = [](const Evaluation& x) { return select(x[0], x[1], x[2]); }},
  };
}

}  // namespace opsmith::families
