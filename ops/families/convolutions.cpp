#include "numerics/leaf.h"
#include "ops/convolution.h"

namespace opsmith::families {
namespace {

Lazy optional(const Evaluation& x, size_t operand) { return x.has(operand) ? x[operand] : nullptr; }

int64_t filter_terms(const Call& call) { return element_count(std::span(call.shape(1)).subspan(1)); }

void draw_conv(Draw& draw) {
  const int64_t maps = draw_convolution(draw).filter[0];
  if (draw.includes(2)) draw.operand_shaped(2, {maps});
}

Types conv_type(const Call& call) {
  const Shape shape = convolution_shape(call);
  require_bias(call, 2, shape[1]);
  return TensorType{call.dtype(), shape};
}

Lazies conv(const Evaluation& x) {
  const Lazy image = channels_last(x[0], x.integer("group"));
  return convolve(x, patches(image, 2, convolution_window(x), scalar(x.dtype(), 0)), x[1], optional(x, 2));
}

}  // namespace

std::vector<Operator> convolutions() {
  return {{.name = "Conv",
           .draw = draw_conv,
           .domain = keeps_sign,
           .infer = conv_type,
           .reference = conv,
           .terms = filter_terms}};
}

}  // namespace opsmith::families
