#include "ops/draw.h"

#include <algorithm>
#include <array>
#include <bit>

#include "ops/operator.h"

namespace opsmith {
namespace {

constexpr std::array<int64_t, 16> primes = {2,  3,  5,  7,   11,  13,  19,   23,
                                            37, 53, 97, 131, 251, 677, 1021, 4099};

/// About the `degree`th root, in integers so that every machine agrees.
int64_t rough_root(int64_t value, int64_t degree) {
  return int64_t{1} << (std::bit_width(static_cast<uint64_t>(value)) / degree);
}

/// The lowest rank that has all these axes.
int64_t rank_for(const Attribute* axes) {
  if (axes == nullptr) return 0;
  const auto list = std::get<Ints>(convert(*axes, AttributeKind::integers));
  int64_t front = 0;
  int64_t back = 0;
  for (const int64_t axis : list) {
    require(axis < int64_t{max_rank} && axis >= -int64_t{max_rank}, "axis {} is past the highest rank", axis);
    front = std::max(front, axis + 1);
    back = std::max(back, -axis);
  }
  return front + back;
}

}  // namespace

Draw::Draw(const Operator& op, int opset, const Wishes& wishes, Choices& choices)
    : op_(op), signature_(*op.signature_in(opset)), opset_(opset), wishes_(wishes), choices_(choices) {
  take_wished_dtypes();
}

void Draw::take_wished_dtypes() {
  const DTypes& wished = wishes_.dtypes;
  const auto refuse = [](const Formal& operand, DType dtype) {
    fail("'{}' cannot be {}; it takes {}", operand.name, dtype, fmt::join(operand.dtypes, ", "));
  };
  if (wished.size() == 1) {
    for (const Formal& operand : signature_.operands) {
      const bool has_choice = operand.dtypes.size() > 1 || &operand == signature_.operands.data();
      if (has_choice && operand.allows(wished[0])) dtypes_[operand.type_name] = wished[0];
    }
    const auto data =
        std::ranges::find_if(signature_.operands, [](const Formal& f) { return f.dtypes.size() > 1; });
    if (dtypes_.empty()) refuse(data == signature_.operands.end() ? formal(0) : *data, wished[0]);
    return;
  }
  for (size_t position = 0; position < wished.size(); ++position) {
    const Formal& operand = formal(position);
    if (!operand.allows(wished[position])) refuse(operand, wished[position]);
    const DType shared = dtypes_.try_emplace(operand.type_name, wished[position]).first->second;
    require(shared == wished[position], "'{}' must be {} like the operand before it, not {}", operand.name,
            shared, wished[position]);
  }
}

const Formal& Draw::formal(size_t operand) const {
  const Formal* const found = signature_.operand(operand);
  require(found != nullptr, "it takes at most {} operand(s)", signature_.operands.size());
  return *found;
}

DType Draw::dtype(size_t operand) { return dtype(operand, formal(operand).dtypes); }

DType Draw::dtype(size_t operand, const DTypes& among) {
  const Formal& declared = formal(operand);
  const auto settled = dtypes_.find(declared.type_name);
  // A single wished type goes only where it can.
  const bool yields = settled != dtypes_.end() && operand > 0 && wishes_.dtypes.size() == 1 &&
                      !std::ranges::contains(among, settled->second) &&
                      declared.type_name != formal(0).type_name;
  if (settled != dtypes_.end() && !yields) return settled->second;
  DTypes options = among;
  std::erase_if(options, [&](DType type) {
    return !declared.allows(type) || (type == DType::complex64 && op_.is_standard());
  });
  require(!options.empty(), "'{}' has no type that fits the other operands", declared.name);
  options = preferred(declared, std::move(options));
  const bool usual = std::ranges::contains(options, DType::float32) && choices_.chance(0.35);
  return dtypes_[declared.type_name] = usual ? DType::float32 : choices_.pick(options);
}

DTypes Draw::preferred(const Formal& formal, DTypes options) const {
  const auto is_shunned = [&](DType dtype) { return wishes_.prefers && !wishes_.prefers(formal, dtype); };
  if (!std::ranges::all_of(options, is_shunned)) std::erase_if(options, is_shunned);
  return options;
}

int64_t Draw::extent(int64_t largest) {
  largest = std::max<int64_t>(largest, 1);
  const uint64_t kind = choices_.below(8);
  if (kind == 0 || largest == 1) return 1;
  if (kind == 1) return primes.at(choices_.below(std::ranges::upper_bound(primes, largest) - primes.begin()));
  if (kind > 3) return choices_.between(1, largest);
  const int64_t width = int64_t{1} << choices_.between(1, std::bit_width(static_cast<uint64_t>(largest)) - 1);
  return std::min(largest, width + choices_.between(-1, 1));
}

Shape Draw::shape(const ShapeLimits& limits) {
  const int64_t lowest = std::max(limits.min_rank, limits.axes.empty() ? 0 : rank_for(wished(limits.axes)));
  const int64_t highest = std::max(lowest, limits.max_rank);
  const int64_t rank = choices_.chance(0.3) ? choices_.between(lowest, highest)
                                            : std::clamp(choices_.between(1, 4), lowest, highest);
  const auto usual = static_cast<int64_t>(static_cast<double>(elements()) * limits.share);
  int64_t room = choices_.between(
      1, std::max<int64_t>(1, choices_.chance(0.25) ? std::min<int64_t>(usual, 64) : 3 * usual));
  Shape shape;
  for (int64_t left = rank; left > 0; --left) {
    const bool takes_rest = left == 1 && choices_.chance(0.75);
    shape.push_back(takes_rest ? room : extent(std::min(room, 2 * rough_root(room, left))));
    room /= shape.back();
  }
  if (rank > 0 && limits.may_be_empty && choices_.chance(0.04)) shape[0] = 0;
  choices_.shuffle(shape);
  return shape;
}

Shape Draw::narrowed(const Shape& shape) {
  Shape result(shape.begin() + (choices_.chance(0.5) ? choices_.between(0, std::ssize(shape)) : 0),
               shape.end());
  for (int64_t& extent : result) {
    if (choices_.chance(0.3)) extent = 1;
  }
  return result;
}

const Shape* Draw::wished_shape(size_t operand) const {
  return operand < wishes_.shapes.size() ? &wishes_.shapes[operand] : nullptr;
}

void Draw::settle(size_t position, NodePlan::Operand operand) {
  plan_.operands.resize(std::max(plan_.operands.size(), position + 1));
  plan_.operands[position] = std::move(operand);
}

Shape Draw::operand(size_t position, const ShapeLimits& limits) {
  const Shape* const given = wished_shape(position);
  if (given == nullptr) return operand_shaped(position, shape(limits));
  require(std::ssize(*given) >= limits.min_rank, "'{}' must have rank {} or more, not shape {}",
          formal(position).name, limits.min_rank, *given);
  return operand_shaped(position, *given);
}

Shape Draw::operand_shaped(size_t position, Shape proposed) {
  const Formal& declared = formal(position);
  if (wished(declared.name) != nullptr && !signature_.attributes.contains(declared.name))
    return constant(position, {}).shape();
  if (const Shape* given = wished_shape(position)) proposed = *given;
  settle(position, {{dtype(position), proposed}, std::nullopt});
  return proposed;
}

bool Draw::includes(size_t position, double probability) {
  if (wished_shape(position) != nullptr || (wishes_.dtypes.size() > 1 && position < wishes_.dtypes.size()))
    return true;
  const Formal* const declared = signature_.operand(position);
  return declared != nullptr && (wished(declared->name) != nullptr || choices_.chance(probability));
}

Tensor Draw::constant(size_t position, Tensor proposed) {
  const Formal& declared = formal(position);
  if (const Attribute* given = wished(declared.name))
    proposed = op_.operand_from(declared, *given, dtype(position));
  const Shape* const shape = wished_shape(position);
  require(shape == nullptr || *shape == proposed.shape(),
          "'{0}' is a constant: give its values with --attr {0}=..., not its shape", declared.name);
  settle(position, {proposed.type(), proposed});
  return proposed;
}

Tensor Draw::fixed(size_t position, Tensor proposed, double input_probability) {
  Tensor contents = constant(position, std::move(proposed));
  settle(position, {contents.type(), contents, choices_.chance(input_probability)});
  return contents;
}

int64_t Draw::wished_length(std::string_view name) const {
  const Attribute* const given = wished(name);
  return given == nullptr ? -1 : std::ssize(std::get<Ints>(convert(*given, AttributeKind::integers)));
}

const Attribute* Draw::wished(std::string_view name) const {
  const auto found = wishes_.attributes.find(name);
  return found == wishes_.attributes.end() ? nullptr : &found->second;
}

bool Draw::has(std::string_view name) const {
  return signature_.attributes.contains(name) || signature_.operand_position(name);
}

bool Draw::sets(std::string_view name, double probability) {
  if (const std::optional<size_t> position = signature_.operand_position(name))
    return includes(*position, probability);
  return has(name) && (wished(name) != nullptr || choices_.chance(probability));
}

Attribute Draw::parameter(std::string_view name, Attribute proposed) {
  const Attribute* const given = wished(name);
  try {
    if (given != nullptr) proposed = convert(*given, kind_of(proposed));
  } catch (const InvalidInput& error) {
    fail("attribute '{}': {}", name, error.what());
  }
  if (const auto attribute = signature_.attributes.find(name); attribute != signature_.attributes.end()) {
    const bool left_out = given == nullptr && attribute->second.fallback == proposed && choices_.chance(0.5);
    if (!left_out) plan_.attributes[std::string(name)] = proposed;
  } else if (const std::optional<size_t> position = signature_.operand_position(name)) {
    constant(*position, op_.operand_from(formal(*position), proposed, dtype(*position)));
  }
  return proposed;
}

int64_t Draw::integer(std::string_view name, int64_t proposed) {
  return std::get<int64_t>(parameter(name, proposed));
}
double Draw::real(std::string_view name, double proposed) {
  return std::get<double>(parameter(name, proposed));
}
std::string Draw::text(std::string_view name, std::string proposed) {
  return std::get<std::string>(parameter(name, std::move(proposed)));
}
Ints Draw::integers(std::string_view name, Ints proposed) {
  return std::get<Ints>(parameter(name, std::move(proposed)));
}
Reals Draw::reals(std::string_view name, Reals proposed) {
  return std::get<Reals>(parameter(name, std::move(proposed)));
}

void Draw::spell_out(const std::string& name) {
  if (wished(name) == nullptr)
    plan_.attributes.try_emplace(name, signature_.attributes.at(name).fallback.value());
}

bool Draw::flag(std::string_view name, double probability) {
  return has(name) && integer(name, choices_.chance(probability) ? 1 : 0) != 0;
}

int64_t Draw::axis(int64_t rank, std::string_view name) {
  require(rank > 0, "a scalar has no axis");
  return normalize_axis(integer(name, choices_.between(-rank, rank - 1)), rank);
}

Ints Draw::axes(int64_t rank, int64_t count, std::string_view name) {
  Ints axes = first_integers(rank);
  choices_.shuffle(axes);
  axes.resize(std::min(count, rank));
  if (choices_.chance(0.6)) std::ranges::sort(axes);
  for (int64_t& axis : axes) axis -= choices_.chance(0.3) ? rank : 0;
  axes = integers(name, axes);
  for (int64_t& axis : axes) axis = normalize_axis(axis, rank);
  return axes;
}

NodePlan Draw::finish() && {
  const auto is_settled = [&](size_t position) {
    return position < plan_.operands.size() && plan_.operands[position];
  };
  for (const auto& [name, value] : wishes_.attributes) {
    const std::optional<size_t> position = signature_.operand_position(name);
    if (!position || !is_settled(*position)) plan_.attributes.try_emplace(name, value);
  }
  for (size_t position = 0; position < wishes_.shapes.size(); ++position) {
    if (!is_settled(position)) operand_shaped(position, {});
  }
  return std::move(plan_);
}

}  // namespace opsmith
