#include "composite/dialect.h"

#include <algorithm>
#include <map>

#include "composite/reading.h"
#include "graph/names.h"
#include "ops/packing.h"
#include "ops/registry.h"

namespace opsmith {
namespace {

const Layout& fractal() {
  static const Layout layout = parse_layout("FRACTAL_NZ");
  return layout;
}

/// The attribute or operand that a name stands for.
std::optional<std::string> parameter_named(const std::string& name, const Operator& op,
                                           const std::vector<std::string_view>& known) {
  if (std::ranges::contains(known, name)) return name;
  if (const auto alias = op.attribute_aliases.find(name); alias != op.attribute_aliases.end())
    return alias->second;
  const auto similar = std::ranges::find(known, lookup_key(name), lookup_key);
  return similar == known.end() ? std::nullopt : std::optional<std::string>(*similar);
}

/// The attributes that mean something to the operator, under its own names for them.
Attributes meaningful_attributes(const WrittenNode& written, const Operator& op, const Signature& signature) {
  std::vector<std::string_view> known;
  for (const auto& entry : signature.attributes) known.push_back(entry.first);
  for (size_t i = written.operands.size(); i < signature.operands.size(); ++i)
    known.push_back(signature.operands[i].name);

  Attributes attributes;
  for (const auto& [name, value] : written.attributes) {
    const std::optional<std::string> parameter = parameter_named(name, op, known);
    if (!parameter) {
      if (written.is_dumped) continue;
      const std::string suggestion = did_you_mean(name, known);
      require(written.possible_hints.contains(name) && (suggestion.empty() || name.size() < 3),
              "{} has no attribute '{}'{}", op.name, name, suggestion);
      continue;
    }
    const auto formal = signature.attributes.find(*parameter);
    const AttributeKind kind =
        formal == signature.attributes.end() ? AttributeKind::tensor : formal->second.kind;
    const auto* text = std::get_if<std::string>(&value);
    const bool is_spelt_out = text != nullptr && kind != AttributeKind::text && kind != AttributeKind::texts;
    attributes.insert_or_assign(*parameter, is_spelt_out ? parse_attribute(*text) : value);
  }
  return attributes;
}

/// Adds the node as it now stands, with ONNX's meaning.
Terms plain(WrittenNode& written) {
  const Operator& op = operator_named(written.op);
  const int opset = written.builder.graph().opset;
  const Signature* signature = op.signature_in(opset);
  require(signature != nullptr, "{} is not in opset {}; give the file a later \"opset\"", op.name, opset);
  const auto required_results = std::ranges::count(signature->results, Arity::single, &Formal::arity);

  std::vector<ValueId> operands;
  for (const Term& operand : written.operands) operands.push_back(operand.id());
  Terms results;
  for (const ValueId result :
       written.builder.add(op.name, std::move(operands), meaningful_attributes(written, op, *signature),
                           std::max<size_t>(written.results.size(), required_results), written.label))
    results.emplace_back(written.builder, result);
  return results;
}

Term& operand(WrittenNode& written, size_t position) {
  require(position < written.operands.size() && written.operands[position], "{} lacks operand {}", written.op,
          position + 1);
  return written.operands[position];
}

/// Removes an attribute of AKG's, and gives its value.
std::optional<Ints> take(WrittenNode& written, const std::string& name) {
  const auto entry = written.attributes.extract(name);
  if (!entry) return std::nullopt;
  return std::get<Ints>(
      within("attribute " + name, [&] { return convert(entry.mapped(), AttributeKind::integers); }));
}

bool take_flag(WrittenNode& written, const std::string& name) {
  return take(written, name).value_or(Ints{0}) != Ints{0};
}

/// Version 2 gives as a last, constant operand what version 1 gives as an attribute.
void operand_to_attribute(WrittenNode& written, size_t position, const std::string& name) {
  if (written.operands.size() != position + 1 || !written.operands[position]) return;
  const Value& value = written.builder.graph().values[written.operands[position].id()];
  if (!value.is_constant() || !value.contents || !is_integer(value.type.dtype)) return;
  written.attributes.insert_or_assign(name, value.contents->integers());
  written.operands.pop_back();
}

/// What the result's description says, or else `dst_type`.
std::optional<DType> result_dtype(WrittenNode& written) {
  const auto named = written.attributes.extract("dst_type");
  if (written.results[0].dtype || !named) return written.results[0].dtype;
  return parse_dtype(attribute_text(named.mapped()));
}

/// A product of float16 operands that gives float32 is summed in float32.
void widen_to_result(WrittenNode& written) {
  const std::optional<DType> dtype = result_dtype(written);
  written.results[0].dtype = dtype;
  for (Term& x : written.operands) {
    if (x && dtype && info(*dtype).bits > info(x.dtype()).bits) x = cast(x, *dtype);
  }
}

Terms reduction(WrittenNode& written) {
  if (written.is_dumped && !written.attributes.contains("axes")) {
    operand_to_attribute(written, 1, "axis");
    written.attributes.try_emplace("axis", Ints{});
  }
  if (const std::optional<Ints> axes = take(written, "axis")) {
    if (!axes->empty()) written.attributes.emplace("axes", *axes);
    if (take_flag(written, "skip_mode") && axes->empty()) return operand(written, 0);
    written.attributes.try_emplace("keepdims", int64_t{take_flag(written, "keep_dims")});
  }
  return plain(written);
}

Terms matrix_product(WrittenNode& written) {
  widen_to_result(written);
  for (const size_t side : {0, 1}) {
    Term& x = operand(written, side);
    if (written.is_fractal[side]) x = unpack(x, fractal(), "HW");
    if (!take_flag(written, side == 0 ? "transpose_a" : "transpose_b")) continue;
    require(x.rank() >= 2, "MatMul cannot transpose {}", to_string(x.type()));
    Ints permutation = first_integers(x.rank());
    std::swap(permutation.end()[-1], permutation.end()[-2]);
    x = transpose(x, permutation);
  }
  take(written, "pack_b");  // Asks the compiler to repack the operand; its layout is the same.
  const Term bias = written.operands.size() == 3 ? written.operands.back() : Term();
  if (bias) written.operands.pop_back();
  Term product = plain(written).front();
  if (bias) product = product + cast(bias, product.dtype());
  return is_fractal(written.results[0]) ? pack(product, "HW", fractal()) : product;
}

Terms convolution(WrittenNode& written) {
  widen_to_result(written);
  return plain(written);
}

Terms conversion(WrittenNode& written) {
  // Version 2 adds MindSpore's own number for the type, which the result's description repeats.
  if (written.operands.size() == 2) written.operands.pop_back();
  if (const std::optional<DType> dtype = result_dtype(written))
    written.attributes.try_emplace("to", as_attribute(*dtype));
  return plain(written);
}

/// Reshape and BroadcastTo. AKG's `shape` may hold -1, or be the logical shape of a blocked result.
Terms reshaping(WrittenNode& written) {
  const Declared& result = written.results[0];
  if (written.is_dumped) operand_to_attribute(written, 1, "shape");
  if (result.shape && written.operands.size() == 1) {
    const std::optional<Ints> given = take(written, "shape");
    const bool is_open = given && written.op == "Expand" && std::ranges::contains(*given, -1);
    written.attributes.emplace("shape", !given || is_open || is_fractal(result) ? *result.shape : *given);
  }
  return plain(written);
}

Terms transposition(WrittenNode& written) {
  operand_to_attribute(written, 1, "perm");
  if (std::optional<Ints> permutation = take(written, "perm"); permutation && !permutation->empty()) {
    for (int64_t& axis : *permutation) axis = normalize_axis(axis, operand(written, 0).rank());
    written.attributes.emplace("perm", *permutation);
  }
  return plain(written);
}

/// ExpandDims and Squeeze.
Terms unit_axes(WrittenNode& written) {
  if (written.is_dumped) operand_to_attribute(written, 1, "axis");
  if (const std::optional<Ints> axes = take(written, "axis"); axes && !axes->empty())
    written.attributes.emplace("axes", *axes);
  return plain(written);
}

/// As NumPy's: the shorter of the shape and the multiples is filled up with ones.
Terms tiling(WrittenNode& written) {
  if (written.is_dumped) operand_to_attribute(written, 1, "multiples");
  if (std::optional<Ints> multiples = take(written, "multiples")) {
    Term& x = operand(written, 0);
    Shape shape = x.shape();
    const size_t rank = std::max(shape.size(), multiples->size());
    shape.insert(shape.begin(), rank - shape.size(), 1);
    multiples->insert(multiples->begin(), rank - multiples->size(), 1);
    x = reshape(x, shape);
    written.attributes.emplace("repeats", *multiples);
  }
  return plain(written);
}

template <size_t AxisPosition>
Terms along_axis(WrittenNode& written) {
  if (written.is_dumped) operand_to_attribute(written, AxisPosition, "axis");
  if (const std::optional<Ints> axis = take(written, "axis"))
    written.attributes.emplace("axis", convert(*axis, AttributeKind::integer));
  return plain(written);
}

/// Only the result's description says how much of the last blocks is padding.
Terms relayout(WrittenNode& written) {
  if (written.is_dumped && written.results[0].shape)
    written.attributes.insert_or_assign("shape", *written.results[0].shape);
  return plain(written);
}

Terms gather_nd(WrittenNode& written) {
  Term& indices = operand(written, 1);
  if (is_integer(indices.dtype())) indices = cast(indices, DType::int64);
  return plain(written);
}

/// AKG's takes (indices, on, off), and a negative index is hot nowhere.
Terms one_hot(WrittenNode& written) {
  if (written.operands.size() == 3 && written.attributes.contains("depth")) written.op = "SelectHot";
  return plain(written);
}

Terms remainder(WrittenNode& written) {
  if (written.is_dumped) written.attributes.try_emplace("fmod", int64_t{1});
  return plain(written);
}

/// ONNX's Sum takes no integers.
Terms sum(WrittenNode& written) {
  Term total = operand(written, 0);
  if (!is_integer(total.dtype())) return plain(written);
  for (size_t i = 1; i < written.operands.size(); ++i) total = total + operand(written, i);
  return total;
}

/// In an elementwise node, ordinary operands are blocked like their FRACTAL_NZ neighbour.
Terms elementwise(WrittenNode& written) {
  const auto blocked = std::ranges::find(written.is_fractal, true);
  const bool is_blocked_result = is_fractal(written.results[0]) || written.results[0].format.empty();
  if (blocked == written.is_fractal.end() || !is_blocked_result) return plain(written);
  const Layout blocks = fractal().fitted_to(operand(written, blocked - written.is_fractal.begin()).shape());
  for (size_t i = 0; i < written.operands.size(); ++i) {
    Term& x = written.operands[i];
    if (!x || written.is_fractal[i] || x.type().size() == 1) continue;
    if (x.rank() == 1) x = reshape(x, {1, x.shape()[0]});
    // An extent of 1 stays one, and so still broadcasts.
    Layout layout = blocks;
    for (Layout::Dimension& dimension : layout.dimensions) {
      if (dimension.block > 0 && x.shape()[blocks.position(dimension.axis, "HW", x.rank())] == 1)
        dimension.block = 1;
    }
    x = pack(x, "HW", layout);
  }
  return plain(written);
}

/// AKG keeps truth values in any type.
template <size_t Count>
Terms with_conditions(WrittenNode& written) {
  for (size_t i = 0; i < Count; ++i) operand(written, i) = cast(operand(written, i), DType::boolean);
  return elementwise(written);
}

/// Where AKG's use of an operator differs from ONNX's. Each entry leaves a node in ONNX's terms as it is.
const std::map<std::string_view, Terms (*)(WrittenNode&)>& dialect() {
  static const std::map<std::string_view, Terms (*)(WrittenNode&)> table = {
      {"And", with_conditions<2>},
      {"Assign", plain},
      {"Cast", conversion},
      {"Conv2D", convolution},
      {"CumSum", along_axis<1>},
      {"CumulativeProduct", along_axis<1>},
      {"Expand", reshaping},
      {"Gather", along_axis<2>},
      {"GatherND", gather_nd},
      {"InplaceAssign", plain},
      {"LayoutTransform", relayout},
      {"MatMul", matrix_product},
      {"Mod", remainder},
      {"Not", with_conditions<1>},
      {"OneHot", one_hot},
      {"Or", with_conditions<2>},
      {"ReduceMax", reduction},
      {"ReduceMean", reduction},
      {"ReduceMin", reduction},
      {"ReduceProd", reduction},
      {"ReduceSum", reduction},
      {"Reshape", reshaping},
      {"Squeeze", unit_axes},
      {"Sum", sum},
      {"Tile", tiling},
      {"Transpose", transposition},
      {"Unsqueeze", unit_axes},
      {"Where", with_conditions<1>},
  };
  return table;
}

}  // namespace

bool is_fractal(const Declared& tensor) { return lookup_key(tensor.format) == "fractalnz"; }

std::string composite_operator(const std::string& name, int opset) {
  const std::string key = lookup_key(name);
  if (key == "custom") fail<NoReference>("a Custom node holds source code, which opsmith never runs");
  // ONNX got an operator of this name long after AKG.
  if (key == "cumprod" && Versions("CumProd").in(opset) == nullptr) return "CumulativeProduct";
  if (const Operator* op = find_operator(name)) return op->name;
  if (Versions(name).in(opset) != nullptr) fail<NoReference>("opsmith has no reference for {}", name);
  return operator_named(name).name;
}

std::vector<Term> add_written_node(WrittenNode& written) {
  const auto entry = dialect().find(written.op);
  return entry == dialect().end() ? elementwise(written) : entry->second(written);
}

}  // namespace opsmith
