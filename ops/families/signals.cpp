// Fourier transforms, and the windows that go with them.
#include <algorithm>
#include <numbers>

#include "numerics/fourier.h"
#include "numerics/movement.h"
#include "ops/constants.h"
#include "ops/latitude.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

/// Past this, the reference is slow and its bound says nothing.
constexpr int64_t longest_transform = 8192;

/// a0 - a1 cos(t) + a2 cos(2 t) over one turn, in float32 whatever the result's type, as ONNX defines it.
Operator cosine_window(const char* name, double a0, double a1, double a2) {
  return {
      .name = name,
      .scalar_operands = {"size"},
      .draw =
          [](Draw& draw) {
            // A symmetric window of one divides by zero, and one of two is all ends.
            draw.integer("size", draw.extent(draw.elements()) + (draw.flag("periodic") ? 0 : 2));
            if (draw.sets("output_datatype"))
              draw.parameter("output_datatype",
                             as_attribute(draw.choices().pick(draw.signature().results[0].dtypes)));
          },
      .infer =
          [](const Call& call) {
            require_rank(call, 0, 0, 0);
            return TensorType{call.dtype("output_datatype"), {call.integer("size")}};
          },
      .decomposition =
          [=](const Expansion& x) {
            const int64_t size = x.integer("size");
            if (size == 1 && !x.flag("periodic"))
              fail<NoReference>("{}: a symmetric window of 1 is undefined", name);
            const Term n = cast(counting(x, {size}), DType::float32);
            const auto number = [&](double value) { return coefficient(n, value); };
            const Term t = n * (number(2 * std::numbers::pi) /
                                number(static_cast<double>(x.flag("periodic") ? size : size - 1)));
            const Term y = number(a0) - (number(a1) * node("Cos", {t}));
            return cast(a2 == 0 ? y : y + (number(a2) * node("Cos", {t * number(2)})), x.result().dtype);
          },
  };
}

int64_t draw_length(Draw& draw) {
  return draw.choices().chance(0.4) ? int64_t{1} << draw.choices().between(1, 7) : draw.extent(100);
}

void require_parts(const Call& call) {
  require(call.shape().back() == 1 || call.shape().back() == 2,
          "the last axis of {} must be 1 for a real signal or 2 for a complex one", call.shape());
}

int64_t signal_axis(const Call& call) {
  const int64_t axis = normalize_axis(call.integer("axis", -2), call.rank());
  require(axis < call.rank() - 1, "'axis' cannot be the last, which holds the real and imaginary parts");
  return axis;
}

Transform transform_of(const Call& call) {
  Transform transform{.inverse = call.flag("inverse"), .one_sided = call.flag("onesided")};
  const int64_t given = call.shape()[signal_axis(call)];
  transform.length =
      call.integer("dft_length", transform.inverse && transform.one_sided ? 2 * (given - 1) : given);
  return transform;
}

void draw_dft(Draw& draw) {
  Choices& choices = draw.choices();
  const bool inverse = draw.flag("inverse", 0.4);
  const bool one_sided = draw.flag("onesided", inverse ? 0.15 : 0.4);
  const Shape* const given = draw.wished_shape(0);
  Shape shape =
      given != nullptr
          ? *given
          : draw.shape({.min_rank = 3, .max_rank = 4, .may_be_empty = false, .axes = "axis", .share = 0.01});
  const int64_t rank = std::ssize(shape);
  require(rank >= 2, "'input' must have rank 2 or more, not shape {}", shape);
  // The default is 1 while it is an attribute.
  int64_t axis = draw.signature().attributes.contains("axis") ? 1 : rank - 2;
  if (draw.sets("axis", 0.7))
    axis = normalize_axis(
        draw.integer("axis", choices.between(0, rank - 2) - (choices.chance(0.4) ? rank : 0)), rank);
  shape[axis] = draw_length(draw) + (inverse && one_sided ? 1 : 0);
  shape.back() = one_sided ? (inverse ? 2 : 1) : choices.between(1, 2);
  draw.operand_shaped(0, shape);
  if (draw.sets("dft_length", 0.35)) draw.integer("dft_length", draw_length(draw));
}

Types dft_type(const Call& call) {
  require_rank(call, 0, 2);
  require_parts(call);
  const Transform transform = transform_of(call);
  require(transform.length >= 1, "the transform's length must be positive, not {}", transform.length);
  require(!transform.one_sided || call.shape().back() == (transform.inverse ? 2 : 1),
          "a one-sided transform takes a real signal to a complex spectrum, or back");
  TensorType type = call.type(0);
  type.shape[signal_axis(call)] = transform.result()[0];
  type.shape.back() = transform.result()[1];
  return type;
}

Lazies dft(const Evaluation& x) {
  const Transform transform = transform_of(x);
  if (transform.length > longest_transform)
    fail<NoReference>("DFT: no reference for more than {} samples", longest_transform);
  Ints swap = first_integers(x.rank());
  std::swap(swap[signal_axis(x)], swap[x.rank() - 2]);
  return transposed(fourier_transform(transposed(x[0], swap), transform, x.profile()), swap);
}

constexpr size_t window = 2;

void draw_stft(Draw& draw) {
  Choices& choices = draw.choices();
  const Shape* const signal = draw.wished_shape(0);
  const Shape* const given = draw.wished_shape(window);
  int64_t frame = given != nullptr && given->size() == 1 ? (*given)[0] : draw_length(draw);
  if (signal != nullptr && signal->size() == 3) frame = std::min(frame, (*signal)[1]);
  const bool has_window = draw.includes(window);
  if (draw.sets("frame_length", has_window ? 0.5 : 1))
    frame = std::clamp<int64_t>(draw.integer("frame_length", frame), 1, max_elements);
  if (has_window) draw.operand_shaped(window, {frame});
  const int64_t step = draw.extent(frame + 3);
  draw.integer("frame_step", step);
  const int64_t parts = draw.flag("onesided") ? 1 : choices.between(1, 2);
  draw.spell_out("onesided");  // ONNX's shape inference assumes the other default.
  draw.operand_shaped(0, {draw.extent(3), frame + choices.between(0, 5 * step), parts});
}

Types stft_type(const Call& call) {
  require_rank(call, 0, 3, 3);
  require_parts(call);
  if (call.has(window)) require_rank(call, window, 1, 1);
  const int64_t length = call.shape()[1];
  const int64_t frame = call.integer("frame_length", call.has(window) ? call.shape(window)[0] : length);
  require(frame >= 1 && frame <= length, "a frame must have 1 to {} samples, not {}", length, frame);
  if (call.has(window))
    require(call.shape(window)[0] == frame, "the window must have the frame's length, {}", frame);
  const int64_t step = call.integer("frame_step");
  require(step >= 1, "'frame_step' must be positive, not {}", step);
  require(!call.flag("onesided") || call.shape()[2] == 1, "a complex signal has no one-sided spectrum");
  const Transform transform{.length = frame, .one_sided = call.flag("onesided")};
  return TensorType{call.dtype(), {call.shape()[0], ((length - frame) / step) + 1, transform.bins(), 2}};
}

Terms stft(const Expansion& x) {
  const int64_t frames = x.result().shape[1];
  const int64_t frame = x.integer("frame_length", x.has(window) ? x.shape(window)[0] : x.shape()[1]);
  const Term starts = counting(x, {frames, 1}) * cast(reshape(x[1], {}), DType::int64);
  Term samples = node("Gather", {x[0], starts + counting(x, {frame})}, {{"axis", 1}});
  if (x.has(window)) samples = samples * reshape(x[window], {frame, 1});
  return node("DFT", {samples}, {{"axis", 2}, {"onesided", x.integer("onesided")}});
}

}  // namespace

std::vector<Operator> signals() {
  return {
      cosine_window("HannWindow", 0.5, 0.5, 0),
      cosine_window("HammingWindow", 25.0 / 46, 21.0 / 46, 0),
      cosine_window("BlackmanWindow", 0.42, 0.5, 0.08),
      {.name = "DFT",
       .scalar_operands = {"dft_length", "axis"},
       .draw = draw_dft,
       .infer = dft_type,
       .reference = dft,
       .terms = [](const Call& call) { return transform_of(call).length; }},
      {.name = "STFT",
       .scalar_operands = {"frame_step", "frame_length"},
       .draw = draw_stft,
       .infer = stft_type,
       .decomposition = stft},
  };
}

}  // namespace opsmith::families
