#include <algorithm>

#include "numerics/sums.h"
#include "ops/convolution.h"
#include "ops/latitude.h"
#include "ops/packing.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

bool allows(const Expansion& call, bool Profile::* rewrite) {
  return call.profile() != nullptr && call.profile()->*rewrite;
}

/// The axes from `first` on.
Ints axes_from(int64_t first, int64_t rank) {
  Ints axes = first_integers(rank);
  axes.erase(axes.begin(), axes.begin() + first);
  return axes;
}

Term mean_square(const Term& x, const Ints& axes) { return reduce_over("ReduceMean", x * x, axes); }

struct Moments {
  Term mean;
  Term variance;
};

Moments moments(const Expansion& call, const Term& x, const Ints& axes, bool one_pass) {
  // Welford's method, which takes one pass too, rounds at each step even where a sum would be exact.
  const Term terms = one_pass && reduced_shape(x.shape(), axes) != x.shape() ? loosened(call, x) : x;
  const Term mean = reduce_over("ReduceMean", terms, axes);
  const Term variance = mean_square(x - mean, axes);
  if (!one_pass) return {mean, variance};
  return {mean, either(call, variance, [&] { return mean_square(terms, axes) - (mean * mean); })};
}

Moments moments(const Expansion& call, const Term& x, const Ints& axes) {
  return moments(call, x, axes, allows(call, &Profile::one_pass_variance));
}

Term deviation_of(const Expansion& call, const Term& variance) {
  return node("Sqrt", {variance + attribute(call, "epsilon", variance)});
}

Term plus(const Term& x, const Term& bias) { return bias ? x + cast(bias, x.dtype()) : x; }

/// x a + b, with a and b worked out beforehand and kept as `dtype`.
Term folded(const Term& x, const Term& mean, const Term& factor, const Term& bias, DType dtype) {
  return (cast(x, dtype) * cast(factor, dtype)) + cast(plus(-(mean * factor), bias), dtype);
}

/// (x - mean) / deviation * scale + bias, whose last two steps are taken in `dtype`.
Term standardised(const Expansion& call, const Term& x, const Term& mean, const Term& deviation,
                  const Term& scale, const Term& bias, DType dtype) {
  const auto finished = [&](const Term& centred, const Term& shift) {
    return stepwise(call, cast(centred / deviation, dtype),
                    [&](const Term& z) { return plus(z * cast(scale, z.dtype()), shift); });
  };
  if (!allows(call, &Profile::folds_scales)) return finished(x - mean, bias);
  // The folded form uses the uncertain deviation twice, which would widen its bounds far beyond its true
  // error: one more rounding of x, the mean and the bias. It counts in full only where it leaves the range.
  const Term y =
      finished(loosened(call, x) - loosened(call, mean), bias ? loosened(call, cast(bias, x.dtype())) : bias);
  const Term factor = cast(scale, x.dtype()) / deviation;
  const Term other = folded(x, mean, factor, bias, x.dtype());
  const auto out_of_range = [&] {
    const Term vanishes = node("Abs", {factor}) < x.scalar(info(x.dtype()).format.min_normal());
    return node("Or", {vanishes, node("Not", {node("Abs", {other}) < x.scalar(infinity)})});
  };
  return either_where(call, y, out_of_range, [&] { return cast(other, dtype); });
}

/// The same, with the statistics of x over `axes`.
Term normalised(const Expansion& call, const Term& x, const Ints& axes, const Term& scale, const Term& bias,
                DType dtype) {
  const auto [mean, variance] = moments(call, x, axes);
  return standardised(call, x, mean, deviation_of(call, variance), scale, bias, dtype);
}

void draw_epsilon(Draw& draw) {
  if (draw.sets("epsilon")) draw.real("epsilon", draw.choices().pick({1e-5, 1e-4, 1e-3, 1e-2, 0.5}));
}

/// Stage one in a 16-bit type leaves too little to check, so that is rare.
void draw_stash_type(Draw& draw, const DTypes& rare) {
  const bool is_rare = draw.choices().chance(0.01 * static_cast<double>(rare.size()));
  draw.parameter("stash_type", as_attribute(is_rare ? draw.choices().pick(rare) : DType::float32));
}

DType stash_type(const Call& call) {
  const DType dtype = call.dtype("stash_type");
  require(is_float(dtype) && info(dtype).bits >= 16, "stash_type cannot be {}", dtype);
  return dtype;
}

/// A rank-1 image has one channel.
int64_t channels_of(const Shape& shape) { return shape.size() > 1 ? shape[1] : 1; }

/// [C] as [C, 1, ...], to broadcast along the channels of `image`.
Term per_channel(const Term& values, const Term& image) {
  Shape shape(std::max<int64_t>(image.rank() - 1, 1), 1);
  shape[0] = channels_of(image.shape());
  return reshape(values, shape);
}

void require_channel_vectors(const Call& call) {
  for (size_t operand = 1; operand < call.operand_count(); ++operand) {
    require(call.shape(operand) == Shape{channels_of(call.shape())}, "'{}' must have shape [{}], not {}",
            call.signature().operands[operand].name, channels_of(call.shape()), call.shape(operand));
  }
}

/// Settles the image, a value per channel for each other operand, and epsilon. Only a batch may be empty.
Shape draw_channels(Draw& draw, int64_t min_rank, bool may_be_empty) {
  Shape shape = draw.operand(0, {.min_rank = min_rank, .may_be_empty = false});
  if (may_be_empty && draw.choices().chance(0.03)) shape[0] = 0;
  draw.operand_shaped(0, shape);
  for (size_t operand = 1; operand < draw.signature().operands.size(); ++operand)
    draw.operand_shaped(operand, {channels_of(shape)});
  draw_epsilon(draw);
  return shape;
}

Terms normalised_batch(const Expansion& call) {
  // Parameters wider than the image may be rounded to its precision.
  const DType working = working_type(call, call.dtype());
  const auto prepared = [&](size_t operand) { return cast(call[operand], working); };
  const Term x = prepared(0);
  const auto parameter = [&](size_t operand) { return per_channel(prepared(operand), x); };
  const Term scale = parameter(1);
  const Term bias = parameter(2);
  if (!call.flag("training_mode")) {
    if (call.result_count() > 1) fail<NoReference>("opset 13 does not define BatchNormalization's training");
    const Term mean = parameter(3);
    const Term deviation = deviation_of(call, parameter(4));
    const Term y = narrowed(call, (x - mean) / deviation * scale, call.dtype());
    const Term usual = stepwise(call, y, [&](const Term& z) { return plus(z, bias); });
    if (!allows(call, &Profile::folds_scales)) return usual;
    return either(call, usual, [&] { return folded(x, mean, scale / deviation, bias, call.dtype()); });
  }
  Ints axes = first_integers(call.rank());
  std::erase(axes, 1);
  const auto [mean, variance] = moments(call, x, axes);
  const auto running = [&](size_t operand, const Term& current) {
    const Term momentum = coefficient(x, call.real("momentum"));
    // 1 - momentum may be worked out in the attribute's own type.
    const Term rest = call.constant(Tensor::filled({DType::float64, {}}, 1 - call.real("momentum")));
    const Term share =
        either(call, x.scalar(1) - momentum, [&] { return cast(cast(rest, DType::float32), working); });
    return narrowed(call, (prepared(operand) * momentum) + (reshape(current, call.shape(operand)) * share),
                    call.dtype(operand));
  };
  const Term y = standardised(call, x, mean, deviation_of(call, variance), scale, bias, call.dtype());
  return {y, running(3, mean), running(4, variance)};
}

Operator batch_normalization() {
  return {
      .name = "BatchNormalization",
      .draw =
          [](Draw& draw) {
            const bool trains = draw.flag("training_mode", 0.3);
            // Parameters most often have the image's type.
            const bool alike = draw.choices().chance(0.8);
            for (const size_t operand : {1, 3}) {
              if (alike) draw.dtype(operand, {draw.dtype()});
            }
            draw_channels(draw, draw.choices().chance(0.2) ? 1 : 2, !trains);
            if (draw.sets("momentum")) draw.real("momentum", draw.choices().pick({0.0, 0.1, 0.5, 0.99, 1.0}));
            draw.results(trains ? 3 : 1);
          },
      .domain = [](const Call&, size_t operand, const Domain&) { return operand == 4 ? positive : Domain{}; },
      .infer =
          [](const Call& call) {
            require_rank(call, 0, 1);
            require_channel_vectors(call);
            const size_t results = call.flag("training_mode") ? 3 : 1;
            require(call.opset() < 14 || call.result_count() == results,
                    "with training_mode={} it gives {} result(s), not {}", call.integer("training_mode", 0),
                    results, call.result_count());
            return Types{call.type(0), call.type(3), call.type(4), call.type(3), call.type(4)};
          },
      .decomposition = normalised_batch,
  };
}

/// Settles an operand that is normalised from `axis` on, and its scale. Gives the normalised extents.
Shape draw_layer(Draw& draw) {
  Choices& choices = draw.choices();
  Shape shape = draw.operand(0, {.min_rank = 1, .may_be_empty = false, .axes = "axis"});
  const int64_t axis = draw.axis(std::ssize(shape));
  if (axis > 0 && choices.chance(0.05)) shape[0] = 0;
  shape = draw.operand_shaped(0, shape);
  const Shape layer(shape.begin() + axis, shape.end());
  draw.operand_shaped(1, choices.chance(0.7) ? layer : draw.narrowed(choices.chance(0.5) ? layer : shape));
  draw_epsilon(draw);
  return layer;
}

Ints layer_axes(const Call& call) { return axes_from(call.axis(call.rank()), call.rank()); }

void require_layer_operands(const Call& call) {
  for (size_t operand = 1; operand < call.operand_count(); ++operand) {
    require(broadcasts_to(call.shape(operand), call.shape()), "'{}' of shape {} does not broadcast to {}",
            call.signature().operands[operand].name, call.shape(operand), call.shape());
  }
}

Operator layer_normalization() {
  return {
      .name = "LayerNormalization",
      .draw =
          [](Draw& draw) {
            const Shape layer = draw_layer(draw);
            // A lone element becomes zero, so only the bias is left to check.
            if (draw.includes(2, element_count(layer) == 1 ? 1 : 0.7))
              draw.operand_shaped(2, draw.choices().chance(0.8) ? layer : draw.narrowed(layer));
            draw_stash_type(draw, {DType::bfloat16});
            draw.results(draw.choices().pick({1, 1, 2, 3}));
          },
      .infer =
          [](const Call& call) {
            require_layer_operands(call);
            const TensorType statistic{stash_type(call), reduced_shape(call.shape(), layer_axes(call))};
            return Types{call.type(0), statistic, statistic};
          },
      .decomposition =
          [](const Expansion& call) {
            const Term x = cast(call[0], stash_type(call));
            const auto [mean, variance] = moments(call, x, layer_axes(call));
            const Term deviation = deviation_of(call, variance);
            Terms results{
                standardised(call, x, mean, deviation, call[1], call.has(2) ? call[2] : Term{}, call.dtype()),
                mean};
            if (call.result_count() > 2) results.push_back(x.scalar(1) / deviation);
            return results;
          },
  };
}

Operator rms_normalization() {
  return {
      .name = "RMSNormalization",
      .draw =
          [](Draw& draw) {
            // The function body multiplies the two without a cast.
            draw.dtype(1, {draw.dtype()});
            draw_layer(draw);
            draw_stash_type(draw, {DType::float16, DType::bfloat16, DType::float64});
          },
      .infer =
          [](const Call& call) {
            require_layer_operands(call);
            layer_axes(call);
            stash_type(call);
            return TensorType{call.dtype(1), call.shape()};
          },
      .decomposition =
          [](const Expansion& call) {
            const Term x = cast(call[0], stash_type(call));
            const Term z = cast(x / deviation_of(call, mean_square(x, layer_axes(call))), call.dtype());
            return cast(z, call.dtype(1)) * call[1];
          },
  };
}

Operator instance_normalization() {
  return {
      .name = "InstanceNormalization",
      .draw = [](Draw& draw) { draw_channels(draw, 3, true); },
      .infer =
          [](const Call& call) {
            require_rank(call, 0, 2);
            require_channel_vectors(call);
            return call.type(0);
          },
      .decomposition =
          [](const Expansion& call) {
            const Term x = cast(call[0], working_type(call, call.dtype()));
            return normalised(call, x, axes_from(2, call.rank()), per_channel(call[1], x),
                              per_channel(call[2], x), call.dtype());
          },
  };
}

Operator group_normalization() {
  return {
      .name = "GroupNormalization",
      .draw =
          [](Draw& draw) {
            draw_divisor(draw, "num_groups", draw_channels(draw, 2, true)[1]);
            draw_stash_type(draw, {DType::float16, DType::bfloat16, DType::float64});
          },
      .infer =
          [](const Call& call) {
            require_rank(call, 0, 2);
            require_channel_vectors(call);
            dividing(call, "num_groups", call.shape()[1]);
            stash_type(call);
            return call.type(0);
          },
      .decomposition =
          [](const Expansion& call) {
            const Shape& shape = call.shape();
            const int64_t groups = call.integer("num_groups");
            const Shape parameters = {groups, shape[1] / groups, 1};
            const Term x = reshape(cast(call[0], stash_type(call)),
                                   {shape[0], groups, shape[1] / groups, element_count(spatial(shape))});
            return normalised(call, x, {2, 3}, reshape(call[1], parameters), reshape(call[2], parameters),
                              call.dtype());
          },
  };
}

/// As for the reductions that it is made of, no axes means all of them.
Ints statistics_axes(const Call& call) {
  const Ints axes = call.axes(call.rank());
  return axes.empty() ? first_integers(call.rank()) : axes;
}

Operator mean_variance_normalization() {
  return {
      .name = "MeanVarianceNormalization",
      .draw =
          [](Draw& draw) {
            Choices& choices = draw.choices();
            draw.dtype(0, {DType::float32});  // ONNX's checker refuses the other types, which the function
                                              // body mixes with float.
            const bool usual = draw.wished_shape(0) == nullptr && !draw.sets("axes", 0.7);
            Shape shape = draw.operand(0, {.min_rank = usual ? 4 : 1, .may_be_empty = false, .axes = "axes"});
            const int64_t rank = std::ssize(shape);
            const Ints axes = usual ? Ints{0, 2, 3} : draw.axes(rank, choices.between(1, rank));
            draw.spell_out("axes");  // Nor does it take the default.
            // With no epsilon, a few elements are too likely to have next to no variance.
            int64_t count = 1;
            for (const int64_t axis : axes) count *= shape[axis];
            if (count < 4 && !axes.empty()) shape[axes[0]] = choices.between(4, 5);
            draw.operand_shaped(0, shape);
          },
      .infer =
          [](const Call& call) {
            statistics_axes(call);
            return call.type(0);
          },
      .decomposition =
          [](const Expansion& call) {
            const Term x = cast(call[0], working_type(call, call.dtype()));
            // The function body takes one pass, and adds a little to the deviation.
            const auto [mean, variance] = moments(call, x, statistics_axes(call), call.profile() != nullptr);
            const Term root = node("Sqrt", {variance});
            const Term deviation = either(call, root + coefficient(x, 1e-9F), [&] { return root; });
            return narrowed(call, standardised(call, x, mean, deviation, x.scalar(1), {}, x.dtype()),
                            call.dtype());
          },
  };
}

Operator lp_normalization() {
  return {
      .name = "LpNormalization",
      .draw =
          [](Draw& draw) {
            draw.axis(std::ssize(draw.operand(0, {.min_rank = 1, .axes = "axis"})));
            draw.integer("p", draw.choices().between(1, 2));
          },
      .domain = keeps_sign,
      .infer =
          [](const Call& call) {
            call.axis(call.rank());
            require(call.integer("p") == 1 || call.integer("p") == 2, "p must be 1 or 2, not {}",
                    call.integer("p"));
            return call.type(0);
          },
      .decomposition =
          [](const Expansion& call) {
            const Term x = cast(call[0], working_type(call, call.dtype()));
            const Ints axes = {call.axis(call.rank())};
            const Term norm = call.integer("p") == 1
                                  ? reduce_over("ReduceL1", x, axes)
                                  : node("Sqrt", {reduce_over("ReduceSumSquare", x, axes)});
            return narrowed(call, where(node("Equal", {norm, x.scalar(0)}), x.scalar(0), x / norm),
                            call.dtype());
          },
  };
}

Terms local_response(const Expansion& call) {
  const Term x = cast(call[0], working_type(call, call.dtype()));
  const int64_t size = call.integer("size");
  const int64_t channels = call.shape()[1];
  Ints before(call.rank());
  Ints after(call.rank());
  before[1] = std::clamp<int64_t>(channels - 1, 0, (size - 1) / 2);
  after[1] = std::clamp<int64_t>(channels - 1, 0, size / 2);
  const Term squares = pad(x * x, before, after);
  std::vector<Term> neighbours;
  for (int64_t start = 0; start <= before[1] + after[1]; ++start)
    neighbours.push_back(slice(squares, 1, start, start + channels));
  // The attributes are float32, and their quotient may be too.
  const Term alpha = call.constant(Tensor::filled({DType::float32, {}}, call.real("alpha")));
  const Term share = cast(alpha / coefficient(alpha, static_cast<double>(size)), x.dtype());
  const Term base = coefficient(x, call.real("bias")) + (share * node("Sum", neighbours));
  return narrowed(call, x / node("Pow", {base, coefficient(x, call.real("beta"))}), call.dtype());
}

Operator lrn() {
  return {
      .name = "LRN",
      .draw =
          [](Draw& draw) {
            Choices& choices = draw.choices();
            draw.operand(0, choices.chance(0.7) ? ShapeLimits{4, 4} : ShapeLimits{3, 5});
            draw.integer("size", choices.pick({1, 2, 3, 3, 4, 5, 5, 9}));
            if (draw.sets("alpha", 0.8)) draw.real("alpha", choices.pick({2e-4, 0.01, 0.5, 1.0}));
            if (draw.sets("beta")) draw.real("beta", choices.pick({0.5, 0.6, 1.0, 2.0}));
            if (draw.sets("bias")) draw.real("bias", choices.pick({0.3, 1.0, 2.0}));
          },
      .domain = keeps_sign,
      .infer =
          [](const Call& call) {
            require_rank(call, 0, 2);
            constexpr int64_t widest = 1 << 12;
            const int64_t size = call.integer("size");
            require(size > 0, "size must be positive, not {}", size);
            if (std::min(size, call.shape()[1]) > widest)
              fail<NoReference>("LRN has no reference for windows of more than {} channels", widest);
            return call.type(0);
          },
      .decomposition = local_response,
  };
}

}  // namespace

std::vector<Operator> normalisations() {
  return {batch_normalization(), layer_normalization(),         rms_normalization(), instance_normalization(),
          group_normalization(), mean_variance_normalization(), lp_normalization(),  lrn()};
}

}  // namespace opsmith::families
