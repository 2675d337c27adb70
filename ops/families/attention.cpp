// Attention and RotaryEmbedding, whose operands are [batch, heads, sequence, size] or
// [batch, sequence, heads * size].
#include <algorithm>
#include <array>

#include "numerics/rounding.h"
#include "ops/constants.h"
#include "ops/latitude.h"
#include "ops/rules.h"

namespace opsmith::families {
namespace {

struct Heads {
  int64_t batch = 0;
  int64_t count = 0;
  int64_t length = 0;
  int64_t size = 0;

  Shape shape(int64_t rank = 4) const {
    return rank == 4 ? Shape{batch, count, length, size} : Shape{batch, length, count * size};
  }
};

Heads heads_of(const Shape& shape, int64_t count) {
  if (shape.size() == 4) return {shape[0], shape[1], shape[2], shape[3]};
  require(shape.size() == 3, "an operand must have rank 3 or 4, not shape {}", shape);
  require(count > 0 && count <= max_elements && shape[2] % count == 0,
          "the last axis of {} does not split into {} head(s)", shape, count);
  return {shape[0], count, shape[1], shape[2] / count};
}

/// `count` names the attribute that an operand of rank 3 needs.
Heads heads_of(const Call& call, size_t operand, std::string_view count) {
  return heads_of(call.shape(operand), call.rank(operand) == 3 ? call.integer(count) : 0);
}

Term split(const Term& x, const Heads& heads) {
  if (x.rank() == 4) return x;
  return transpose(reshape(x, {heads.batch, heads.length, heads.count, heads.size}), {0, 2, 1, 3});
}

Term merged(const Term& x, const Shape& shape) {
  return shape.size() == 4 ? x : reshape(transpose(x, {0, 2, 1, 3}), shape);
}

/// Settles the operand and, for rank 3, the attribute that counts its heads.
Heads draw_heads(Draw& draw, size_t operand, std::string_view count, int64_t rank, const Heads& proposed) {
  const int64_t settled = rank == 3 ? draw.integer(count, proposed.count) : proposed.count;
  require(settled > 0 && settled <= 1 << 20, "'{}' must be a count of heads, not {}", count, settled);
  return heads_of(draw.operand_shaped(
                      operand, Heads{proposed.batch, settled, proposed.length, proposed.size}.shape(rank)),
                  settled);
}

int64_t draw_rank(Draw& draw, std::string_view count) {
  if (const Shape* given = draw.wished_shape(0)) return std::ssize(*given);
  return draw.sets(count, 0.4) ? 3 : 4;
}

enum : size_t { query, key, value, mask, past_key, past_value, valid_lengths };
enum Stage : int64_t { after_product, after_softcap, after_mask, after_softmax };

struct AttentionSizes {
  explicit AttentionSizes(const Call& call)
      : q(heads_of(call, query, "q_num_heads")),
        k(heads_of(call, key, "kv_num_heads")),
        v(heads_of(call, value, "kv_num_heads")) {
    if (call.has(past_key)) require_rank(call, past_key, 4, 4);
    past = call.has(past_key) ? call.shape(past_key)[2] : 0;
  }

  int64_t total() const { return past + k.length; }
  Shape scores() const { return {q.batch, q.count, q.length, total()}; }

  Heads q;
  Heads k;
  Heads v;
  int64_t past = 0;
};

Shape cache_shape(Heads heads, int64_t length) {
  heads.length = length;
  return heads.shape();
}

bool pads_mask(const Signature& signature) { return signature.operand(valid_lengths) != nullptr; }

/// How many keys the mask speaks of; the others are hidden.
int64_t masked_keys(const Call& call, int64_t total) {
  return pads_mask(call.signature()) && call.rank(mask) > 0 ? std::min(call.shape(mask).back(), total)
                                                            : total;
}

void draw_mask(Draw& draw, Shape scores, bool causal) {
  Choices& choices = draw.choices();
  Shape shape = draw.narrowed({scores[0], scores[1]});
  // One key wide, a mask might be broadcast or padded.
  const bool is_short = pads_mask(draw.signature()) && scores[3] > 2 && choices.chance(0.15);
  shape.insert(shape.end(), {choices.chance(0.2) ? 1 : scores[2],
                             is_short ? choices.between(2, scores[3] - 1) : scores[3]});
  const bool is_bool =
      draw.dtype(mask, {choices.chance(0.5) ? DType::boolean : draw.dtype()}) == DType::boolean;
  if (is_bool ? !causal && shape.back() >= 8 && choices.chance(0.5) : choices.chance(0.7)) {
    draw.operand_shaped(mask, shape);
    return;
  }
  // A row that sees no key may be anything, so each sees the first.
  int64_t position = 0;
  draw_constant(draw, mask, shape, [&] {
    const bool visible = position++ % shape.back() == 0 || choices.chance(0.6);
    return is_bool ? (visible ? 1 : 0) : (visible ? 0 : -infinity);
  });
}

void draw_attention(Draw& draw) {
  Choices& choices = draw.choices();
  const int64_t rank = draw_rank(draw, "q_num_heads");
  const int64_t group = choices.pick({1, 1, 2, 3});
  const int64_t size = choices.chance(0.3) ? choices.pick({8, 16, 32, 64}) : draw.extent(20);
  const int64_t longest = std::clamp<int64_t>(draw.elements() / 80, 2, 512);
  const Heads q = draw_heads(draw, query, "q_num_heads", rank,
                             {draw.extent(2), group * draw.extent(3), draw.extent(longest), size});
  const int64_t length =
      choices.chance(0.3) ? q.length : draw.extent(choices.chance(0.15) ? 4 * longest : longest);
  const Heads k = draw_heads(draw, key, "kv_num_heads", rank,
                             {q.batch, std::max<int64_t>(q.count / group, 1), length, q.size});
  draw.dtype(value, {draw.dtype()});
  const Heads v = draw_heads(draw, value, "kv_num_heads", rank,
                             {k.batch, k.count, k.length, choices.chance(0.6) ? k.size : draw.extent(20)});

  const bool has_past = draw.includes(past_key, 0.35);
  const int64_t past =
      has_past
          ? draw.operand_shaped(past_key, cache_shape(k, choices.chance(0.05) ? 0 : draw.extent(longest)))
                .at(2)
          : 0;
  if (has_past) draw.operand_shaped(past_value, cache_shape(v, past));
  const bool causal = draw.flag("is_causal", 0.3);
  // Opset 23 allows a mask or causality, not both. Where causality starts in a padded cache is not said.
  const bool has_mask = draw.includes(mask, causal && !pads_mask(draw.signature()) ? 0 : 0.5);
  if (has_mask) draw_mask(draw, {q.batch, q.count, q.length, past + k.length}, causal);
  const bool is_padded = draw.includes(valid_lengths, has_past || causal ? 0 : 0.25);
  if (is_padded) draw.operand_shaped(valid_lengths, {q.batch});

  if (draw.sets("scale", 0.4)) draw.real("scale", choices.pick({0.25, 0.0625, 0.01, 0.3, 1.0}));
  if (draw.sets("softcap", 0.25)) draw.real("softcap", choices.pick({0.0, 0.5, 2.0, 30.0}));
  if (draw.sets("softmax_precision", 0.2))
    draw.parameter("softmax_precision",
                   as_attribute(choices.pick({draw.dtype(), DType::float32, DType::float64})));
  const bool shows_scores = draw.sets("qk_matmul_output_mode", has_past ? 0.6 : 0);
  if (shows_scores) draw.integer("qk_matmul_output_mode", choices.between(after_product, after_softmax));
  draw.results(shows_scores ? 4 : has_past ? 3 : 1);
}

Types attention_type(const Call& call) {
  for (const size_t operand : {key, value}) require_rank(call, operand, call.rank(), call.rank());
  require(call.has(past_key) == call.has(past_value), "'past_key' and 'past_value' go together");
  const AttentionSizes sizes(call);
  const auto& [q, k, v, past] = sizes;
  require(k.batch == q.batch && k.size == q.size, "'K' {} must have the batch and the head size of 'Q' {}",
          call.shape(key), call.shape());
  require(v.batch == k.batch && v.count == k.count && v.length == k.length,
          "'V' {} must have the batch, the heads and the length of 'K' {}", call.shape(value),
          call.shape(key));
  require(k.count > 0 && q.count % k.count == 0, "{} query head(s) cannot share {} key head(s)", q.count,
          k.count);
  if (call.has(past_key)) {
    require(call.shape(past_key) == cache_shape(k, past) && call.shape(past_value) == cache_shape(v, past),
            "the past must have shapes {} and {}, not {} and {}", cache_shape(k, past), cache_shape(v, past),
            call.shape(past_key), call.shape(past_value));
  }
  Shape scores = sizes.scores();
  validate(scores);
  if (call.has(mask)) {
    scores.back() = masked_keys(call, sizes.total());
    require(broadcasts_to(call.shape(mask), scores), "the mask {} does not broadcast to {}", call.shape(mask),
            sizes.scores());
  }
  if (call.has(valid_lengths)) {
    require(call.shape(valid_lengths) == Shape{q.batch}, "'nonpad_kv_seqlen' must have shape [{}], not {}",
            q.batch, call.shape(valid_lengths));
  }
  const int64_t stage = call.integer("qk_matmul_output_mode");
  require(stage >= after_product && stage <= after_softmax, "'qk_matmul_output_mode' must be 0 to 3, not {}",
          stage);
  if (call.has("softmax_precision"))
    require(is_float(call.dtype("softmax_precision")), "'softmax_precision' must be a float type");
  return {{call.dtype(), Heads{q.batch, q.count, q.length, v.size}.shape(call.rank())},
          {call.dtype(), cache_shape(k, sizes.total())},
          {call.dtype(value), cache_shape(v, sizes.total())},
          {call.dtype(), sizes.scores()}};
}

Domain attention_domain(const Call& call, size_t operand, const Domain& /*result*/) {
  if (operand == valid_lengths) {
    const int64_t total = AttentionSizes(call).total();
    return {.low = 1,
            .high = static_cast<double>(call.has(mask) ? masked_keys(call, total) : total),
            .binding = true};
  }
  // The softmax turns the scores' absolute error into a relative one, which 16 bits leave little room for.
  if (info(call.dtype(operand)).bits != 16) return {};
  return operand == value || operand == past_value ? Domain{0.5, 2} : Domain{-0.5, 0.5};
}

/// What is added to the scores: minus infinity where a key is hidden. Left out if nothing is.
Term attention_bias(const Expansion& x, const AttentionSizes& sizes) {
  const Term hidden = x[query].scalar(-infinity);
  const int64_t total = sizes.total();
  Term bias;
  const auto hide_unless = [&](const Term& visible) {
    bias = where(visible, bias ? bias : hidden.scalar(0), hidden);
  };
  if (x.has(mask)) {
    if (x.dtype(mask) == DType::boolean)
      hide_unless(x[mask]);
    else
      bias = cast(x[mask], x.dtype());
    if (const int64_t missing = total - masked_keys(x, total); missing > 0) {
      Shape shape = x.shape(mask);
      shape.back() = missing;
      bias = node("Concat", {bias, expand(hidden, shape)}, {{"axis", -1}});
    }
  }
  if (x.flag("is_causal")) {
    const Term queries = counting(x, {sizes.q.length, 1});
    hide_unless(counting(x, {total}) < queries + queries.scalar(static_cast<double>(sizes.past + 1)));
  }
  if (x.has(valid_lengths))
    hide_unless(counting(x, {total}) < reshape(x[valid_lengths], {sizes.q.batch, 1, 1, 1}));
  return bias;
}

/// a [batch, heads, M, K] times b [batch, fewer heads, K, N], of which each serves neighbouring heads of a.
Term grouped_product(const Term& a, const Term& b) {
  const Shape shape = a.shape();
  const int64_t groups = b.shape()[1];
  const Term rows = reshape(a, {shape[0], groups, shape[1] / groups * shape[2], shape[3]});
  return reshape(node("MatMul", {rows, b}), {shape[0], shape[1], shape[2], b.shape()[3]});
}

Term scaled_scores(const Expansion& x, const Term& q, const Term& k) {
  const double scale = x.has("scale")
                           ? x.real("scale")
                           : 1 / std::sqrt(static_cast<double>(std::max<int64_t>(q.shape()[3], 1)));
  const Term keys = transpose(k, {0, 1, 3, 2});
  // Even beside float64, the scale is an attribute of type float32.
  const auto factor = [&](double value) {
    return cast(coefficient(cast(q.scalar(0), DType::float32), value), q.dtype());
  };
  const Term scores = grouped_product(q, keys) * factor(scale);
  if (x.profile() == nullptr || scale < 0) return scores;
  const Term root = factor(std::sqrt(scale));
  return hull(scores, grouped_product(q * root, keys * root));
}

Terms attend(const Expansion& x) {
  const AttentionSizes sizes(x);
  const auto present = [&](size_t operand, size_t past, const Heads& heads) {
    const Term own = split(x[operand], heads);
    return x.has(past) ? node("Concat", {x[past], own}, {{"axis", 2}}) : own;
  };
  const Term k = present(key, past_key, sizes.k);
  const Term v = present(value, past_value, sizes.v);
  const bool for_oracle = x.profile() != nullptr;

  const Term scores = scaled_scores(x, split(x[query], sizes.q), k);
  Term capped = scores;
  if (const double softcap = x.real("softcap"); softcap > 0) {
    const Term cap = coefficient(scores, softcap);
    capped = node("Tanh", {scores / cap}) * cap;
  }
  const Term bias = attention_bias(x, sizes);
  Term masked = bias ? capped + bias : capped;
  const Term hidden = scores.scalar(-infinity);
  // A hidden key's score need not be computed at all, be it NaN.
  if (bias && for_oracle) masked = where(node("Equal", {bias, hidden}), hull(masked, hidden), masked);

  const DType precision = x.has("softmax_precision") ? x.dtype("softmax_precision") : x.dtype();
  Term weights = cast(node("Softmax", {cast(masked, precision)}, {{"axis", -1}}), x.dtype());
  Term values = cast(v, x.dtype());
  if (for_oracle) {
    // Of a row that sees no key, the formula gives NaN, and implementations zeros or a mean.
    if (bias)
      weights =
          where(node("Equal", {node("ReduceMax", {expand(bias, sizes.scores())}, {{"axes", -1}}), hidden}),
                anything(weights), weights);
    // An online softmax sums the values before it divides, and skips those of hidden keys.
    const double safe =
        info(accumulator_of(x.dtype(), *x.profile())).format.max / static_cast<double>(sizes.total() + 1);
    values = where(node("Abs", {values}) < values.scalar(safe), values, anything(values));
  }
  const Term shown = std::array{scores, capped, masked, weights}.at(x.integer("qk_matmul_output_mode"));
  return {merged(grouped_product(weights, values), x.result().shape), k, v, shown};
}

enum : size_t { cosines = 1, sines, position_ids };

void draw_rotary_embedding(Draw& draw) {
  Choices& choices = draw.choices();
  const Shape sizes = draw.shape({.min_rank = 3, .max_rank = 3, .share = 0.03});
  const Heads x = draw_heads(draw, 0, "num_heads", draw_rank(draw, "num_heads"),
                             {sizes[0], std::max<int64_t>(sizes[1], 1), sizes[2], 2 * draw.extent(33)});
  draw.flag("interleaved");
  const int64_t rotated =
      draw.integer("rotary_embedding_dim", choices.chance(0.6) ? 0 : 2 * draw.extent(x.size / 2));
  const int64_t pairs = std::clamp<int64_t>(rotated > 0 ? rotated : x.size, 0, x.size) / 2;
  const Shape* const given = draw.wished_shape(cosines);
  const bool has_ids = draw.includes(position_ids, given == nullptr ? 0.6 : given->size() == 2 ? 1 : 0);
  const int64_t rows = draw.extent(50) + (choices.chance(0.8) ? x.length : 0);
  draw.operand_shaped(
      sines, draw.operand_shaped(cosines, has_ids ? Shape{rows, pairs} : Shape{x.batch, x.length, pairs}));
  if (has_ids) draw.operand_shaped(position_ids, {x.batch, x.length});
}

int64_t rotated_size(const Call& call, const Heads& heads) {
  const int64_t size = call.integer("rotary_embedding_dim");
  return size != 0 ? size : heads.size;
}

Types rotary_embedding_type(const Call& call) {
  const Heads x = heads_of(call, 0, "num_heads");
  const int64_t rotated = rotated_size(call, x);
  require(rotated >= 0 && rotated <= x.size && rotated % 2 == 0,
          "it rotates pairs, so not {} of a head's {} element(s)", rotated, x.size);
  Shape cache{x.batch, x.length, rotated / 2};
  if (call.has(position_ids)) {
    require(call.shape(position_ids) == Shape{x.batch, x.length},
            "'position_ids' must have shape [{}, {}], not {}", x.batch, x.length, call.shape(position_ids));
    require_rank(call, cosines, 2, 2);
    cache = {std::max<int64_t>(call.shape(cosines)[0], 1), rotated / 2};
  }
  require(call.shape(cosines) == cache && call.shape(sines) == cache,
          "both caches must have shape {}, not {} and {}", cache, call.shape(cosines), call.shape(sines));
  return call.type(0);
}

Terms rotary_embedding(const Expansion& x) {
  const Heads heads = heads_of(x, 0, "num_heads");
  const int64_t rotated = rotated_size(x, heads);
  const Term input = split(x[0], heads);
  // The two members of each pair lie along this axis of [batch, heads, length, 2 or pairs, pairs or 2].
  const int64_t axis = x.flag("interleaved") ? 4 : 3;
  const auto with_pairs = [&](int64_t count, int64_t members) {
    Shape shape{heads.batch, count, heads.length, rotated / 2};
    shape.insert(shape.begin() + axis, members);
    return shape;
  };
  const auto angles = [&](size_t cache) {
    return reshape(x.has(position_ids) ? node("Gather", {x[cache], x[position_ids]}) : x[cache],
                   with_pairs(1, 1));
  };
  const Term cos = angles(cosines);
  const Term sin = angles(sines);
  const Term pairs = reshape(slice(input, 3, 0, rotated), with_pairs(heads.count, 2));
  const Term real = slice(pairs, axis, 0, 1);
  const Term imaginary = slice(pairs, axis, 1, 2);
  const Term turned =
      node("Concat", {(cos * real) - (sin * imaginary), (sin * real) + (cos * imaginary)}, {{"axis", axis}});
  Term y = reshape(turned, {heads.batch, heads.count, heads.length, rotated});
  if (rotated < heads.size) y = node("Concat", {y, slice(input, 3, rotated, heads.size)}, {{"axis", 3}});
  return merged(y, x.shape());
}

Domain rotary_embedding_domain(const Call& call, size_t operand, const Domain& /*result*/) {
  if (operand == position_ids) return index_into(call.shape(cosines)[0]) & Domain{.low = 0};
  return operand == 0 ? Domain{} : Domain{-1, 1};
}

}  // namespace

std::vector<Operator> attention() {
  return {
      {.name = "Attention",
       .draw = draw_attention,
       .domain = attention_domain,
       .infer = attention_type,
       .decomposition = attend,
       .terms = [](const Call& call) { return AttentionSizes(call).total(); }},
      {.name = "RotaryEmbedding",
       .draw = draw_rotary_embedding,
       .domain = rotary_embedding_domain,
       .infer = rotary_embedding_type,
       .decomposition = rotary_embedding},
  };
}

}  // namespace opsmith::families
