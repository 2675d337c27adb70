#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <unordered_set>

#include "composite/dialect.h"
#include "composite/json_values.h"
#include "composite/model.h"
#include "composite/reading.h"
#include "graph/names.h"
#include "ops/registry.h"

namespace opsmith {
namespace {

constexpr int64_t max_fixed_bytes = int64_t{1} << 30;

bool is_bare_constant(const Json& item) {
  const auto is_number = [](const Json& element) { return element.is_number() || element.is_boolean(); };
  return is_number(item) || (item.is_array() && !item.empty() && std::ranges::all_of(item, is_number));
}

void collect_tensors(const Json& item, std::vector<const Json*>& tensors) {
  if (!item.is_array() || is_bare_constant(item)) return tensors.push_back(&item);
  for (const Json& element : item) collect_tensors(element, tensors);
}

/// The tensors under a key, however they are grouped in lists.
std::vector<const Json*> tensors_in(const Json& object, std::string_view key) {
  std::vector<const Json*> tensors;
  const Json* items = member(object, key);
  if (items == nullptr) return tensors;
  if (!items->is_array()) return {items};
  for (const Json& item : *items) collect_tensors(item, tensors);
  return tensors;
}

const Json* constant_elements(const Json& item) {
  return is_bare_constant(item) ? &item : member(item, "value");
}

Declared describe_tensor(const Json& item) {
  return is_bare_constant(item) ? Declared{} : read_declared(item);
}

bool asks_for_original(const Json& item) {
  const Json* flag = member(item, "original");
  return flag != nullptr && *flag == true;
}

bool differ_by_unit_extents(Shape a, Shape b) {
  std::erase(a, 1);
  std::erase(b, 1);
  return a == b;
}

/// A tensor as a later mention describes it, which may add or drop unit extents.
Term as_mentioned(const Term& x, const Declared& mention) {
  const TensorType type{mention.dtype.value_or(x.dtype()), mention.shape.value_or(x.shape())};
  if (type.dtype != x.dtype() || !differ_by_unit_extents(type.shape, x.shape()))
    fail("tensor '{}' is {}, but is described here as {}", mention.name, to_string(x.type()),
         to_string(type));
  return reshape(x, type.shape);
}

/// A result as it is declared, which may also convert and broadcast it.
Term as_declared(const Term& x, const Declared& declared) {
  const Term converted = cast(x, declared.dtype.value_or(x.dtype()));
  const Shape shape = declared.shape.value_or(x.shape());
  if (differ_by_unit_extents(shape, x.shape())) return reshape(converted, shape);
  require(broadcasts_to(x.shape(), shape), "result '{}' is declared with shape {}, but its operands give {}",
          declared.name, shape, x.shape());
  return expand(converted, shape);
}

/// An unknown key means nothing, so one that was meant to must not pass for it.
void refuse_misspelt_keys(const Json& object, std::span<const std::string_view> known) {
  for (const auto& entry : object.get_ref<const Json::object_t&>()) {
    const std::string& key = entry.first;
    if (key.size() < 4 || std::ranges::contains(known, key)) continue;
    const std::string suggestion = did_you_mean(key.starts_with("attr") ? "attr" : key, known);
    require(suggestion.empty(), "unknown key '{}'{}", key, suggestion);
  }
}

void read_attributes(const Json& attributes, WrittenNode& written) {
  const auto add = [&](const std::string& name, const Json* value) {
    if (value == nullptr || value->is_null()) return;
    within("attribute " + name, [&] { written.attributes.insert_or_assign(name, read_attribute(*value)); });
  };
  if (attributes.is_object()) {
    for (const auto& [name, value] : attributes.get_ref<const Json::object_t&>()) add(name, &value);
    return;
  }
  for (const Json& item : attributes) {
    const std::optional<std::string> name = text_member(item, "name");
    if (!name || !item.contains("value")) fail("each item of 'attr' needs a 'name' and a 'value'");
    add(*name, member(item, "value"));
    if (item.contains("data_type")) written.possible_hints.insert(*name);
  }
}

int read_opset(const Json& document) {
  const Json* opset = member(document, "opset");
  if (opset == nullptr) return default_opset;
  require(opset->is_number_integer() && *opset >= oldest_opset && *opset <= newest_opset(),
          "'opset' must be a number from {} to {}", oldest_opset, newest_opset());
  return opset->get<int>();
}

class Reader {
 public:
  explicit Reader(const Json& document)
      : document_(document),
        builder_(read_opset(document)),
        is_dumped_(document.contains("process") || document.contains("platform")) {}

  Graph read(std::string name) && {
    constexpr auto keys = std::to_array<std::string_view>(
        {"input_desc", "op_desc", "output_desc", "opset", "symbolic_extents"});
    if (!is_dumped_) refuse_misspelt_keys(document_, keys);
    const Json* nodes = member(document_, "op_desc");
    if (nodes == nullptr || !nodes->is_array()) fail("not a composite graph: it has no list 'op_desc'");
    require(nodes->size() <= max_nodes, "its {} nodes are past the limit of {}", nodes->size(), max_nodes);

    within("input_desc", [&] {
      for (const Json* item : tensors_in(document_, "input_desc")) read_input(*item);
    });
    size_t number = 0;
    for (const Json& item : *nodes) {
      const Json* op = member(item, "name");
      ++number;
      require(op != nullptr && op->is_string(), "node {} has no 'name' for its operator", number);
      const auto& op_name = op->get_ref<const std::string&>();
      within(fmt::format("node {} ({:.60})", number, op_name), [&] { read_node(item, op_name); });
    }
    within("output_desc", [&] { read_outputs(); });

    Graph graph = std::move(builder_).finish(text_member(document_, "op").value_or(std::move(name)));
    require(!graph.outputs.empty(), "the graph has no outputs");
    scope_.name_values(graph);
    if (const Json* extents = member(document_, "symbolic_extents")) {
      graph.symbolic_extents = within("symbolic_extents", [&] {
        return read_tensor(*extents, {DType::int64, nested_shape(*extents)}).integers();
      });
    }
    return graph;
  }

 private:
  Term term(ValueId value) { return {builder_, value}; }

  void read_input(const Json& item) {
    const Declared input = read_declared(item);
    require(!input.name.empty(), "an input has no 'tensor_name'");
    if (const Json* elements = member(item, "value"))
      return scope_.define(input.name, read_constant(*elements, input, natural_dtype(*elements)).id());
    if (!input.dtype || !input.shape) fail("input '{}' needs a 'data_type' and a 'shape'", input.name);
    const ValueId value = builder_.input(input.name, {*input.dtype, *input.shape});
    scope_.define(input.name, value);
    if (const Json* elements = member(item, "fixed")) fix(value, elements);
  }

  /// To the given elements, or to zeros.
  void fix(ValueId input, const Json* elements) {
    const TensorType type = builder_.type(input);
    fixed_bytes_ += type.byte_count();
    require(fixed_bytes_ <= max_fixed_bytes, "inputs with fixed contents are past the limit of {} MiB",
            max_fixed_bytes >> 20U);
    builder_.fix(input, elements == nullptr || *elements == 0 ? Tensor(type) : read_tensor(*elements, type));
  }

  Term read_constant(const Json& elements, const Declared& declared, DType usual) {
    const TensorType type{declared.dtype.value_or(usual),
                          declared.shape ? *declared.shape : nested_shape(elements)};
    const bool is_repeated = !elements.is_array() && type.size() > 1;
    const Tensor contents =
        within(declared.name.empty() ? "constant" : "constant '" + declared.name + "'",
               [&] { return read_tensor(elements, is_repeated ? TensorType{type.dtype, {}} : type); });
    return expand(term(builder_.constant(contents, declared.name)), type.shape);
  }

  /// A constant, or the latest contents of a named tensor.
  Term read_mention(const Json& item, const Declared& mention, DType usual) {
    if (const Json* elements = constant_elements(item)) {
      const Term constant = read_constant(*elements, mention, usual);
      if (!mention.name.empty() && !scope_.defines(mention.name)) scope_.define(mention.name, constant.id());
      return constant;
    }
    require(!mention.name.empty(), "a tensor has neither a 'tensor_name' nor a 'value'");
    used_.insert(mention.name);
    const ValueId original = scope_.find(mention.name);
    const auto latest = latest_.find(original);
    return as_mentioned(term(latest == latest_.end() || asks_for_original(item) ? original : latest->second),
                        mention);
  }

  /// The type of a constant that states none: that of an operand that it must match, else the likeliest.
  static DType usual_dtype(const Json& elements, size_t position, const std::vector<Term>& operands,
                           const Signature* signature) {
    const DType natural = natural_dtype(elements);
    const Formal* formal = signature == nullptr ? nullptr : signature->operand(position);
    if (formal == nullptr || formal->dtypes.empty()) return natural;
    for (size_t i = 0; i < operands.size(); ++i) {
      const Formal* other = signature->operand(i);
      if (operands[i] && other != nullptr && other->type_name == formal->type_name)
        return operands[i].dtype();
    }
    if (operands[0] && is_float(operands[0].dtype()) && formal->allows(operands[0].dtype()))
      return operands[0].dtype();
    if (formal->allows(natural)) return natural;
    return formal->allows(DType::float32) ? DType::float32 : formal->dtypes.front();
  }

  /// Gives the operands' names.
  Strings read_operands(const Json& item, const Operator& op, WrittenNode& written) {
    const std::vector<const Json*> items = tensors_in(item, "input_desc");
    written.operands.resize(items.size());
    Strings names;
    std::vector<std::pair<size_t, Declared>> untyped;
    for (size_t i = 0; i < items.size(); ++i) {
      const Declared mention = describe_tensor(*items[i]);
      names.push_back(mention.name);
      written.is_fractal.push_back(is_fractal(mention));
      if (items[i]->is_null() || *items[i] == Json("")) continue;
      if (i == 0 && op.overwrites_first_operand && constant_elements(*items[i]) == nullptr) {
        written.operands[i] = term(scope_.find(mention.name));
      } else if (mention.dtype || constant_elements(*items[i]) == nullptr) {
        written.operands[i] = read_mention(*items[i], mention, DType::float32);
      } else {
        untyped.emplace_back(i, mention);
      }
    }
    const Signature* signature = op.signature_in(builder_.graph().opset);
    for (const auto& [i, mention] : untyped) {
      const DType usual = usual_dtype(*constant_elements(*items[i]), i, written.operands, signature);
      written.operands[i] = read_mention(*items[i], mention, usual);
    }
    return names;
  }

  void read_node(const Json& item, const std::string& op_name) {
    constexpr auto keys = std::to_array<std::string_view>({"name", "attr", "input_desc", "output_desc"});
    if (!is_dumped_) refuse_misspelt_keys(item, keys);
    const Operator& op = operator_named(composite_operator(op_name, builder_.graph().opset));
    WrittenNode written{.builder = builder_,
                        .op = op.name,
                        .label = text_member(item, "label").value_or(""),
                        .is_dumped = is_dumped_};
    const Strings operand_names = read_operands(item, op, written);
    if (const Json* attributes = member(item, "attr")) read_attributes(*attributes, written);
    for (const Json* result : tensors_in(item, "output_desc"))
      written.results.push_back(read_declared(*result));
    const bool is_anonymous = written.results.empty();
    if (is_anonymous) written.results.emplace_back();

    const auto fake = written.attributes.extract("fake_output");
    const bool is_fake = fake && fake.mapped() != Attribute(int64_t{0});
    const bool accumulates = !written.attributes.extract("enable_atomic_add").empty() || op.name == "ElemAny";
    const std::vector<Term> results = add_written_node(written);
    require(results.size() >= written.results.size(), "it has {} results, not {}", results.size(),
            written.results.size());

    if (op.overwrites_first_operand) {
      const ValueId target = written.operands[0].id();
      latest_[target] = results.back().id();
      const bool is_summed_into = op.name == "InplaceAssign" && accumulated_.contains(operand_names[1]);
      if (is_summed_into && builder_.graph().values[target].is_input) fix(target, nullptr);
    } else if (is_anonymous) {
      written.results[0].name = fmt::format("{}_{}", op.name, results_.size());
    }
    for (size_t i = 0; i < written.results.size(); ++i) {
      const Declared& result = written.results[i];
      if (result.name.empty()) continue;
      scope_.define(result.name, as_declared(results[i], result).id());
      results_.push_back(result.name);
      if (is_fake) fake_.insert(result.name);
      if (accumulates) accumulated_.insert(result.name);
    }
  }

  void read_output(const Json& item) {
    const Declared mention = read_declared(item);
    if (fake_.contains(mention.name)) return;
    const Term value = read_mention(item, mention, DType::float32);
    if (const std::optional<std::string> target = text_member(item, "overwrites")) {
      const ValueId input = scope_.find(*target);
      require(builder_.graph().values[input].is_input && builder_.type(input) == value.type(),
              "'{}' can only overwrite an input of its own type and shape", mention.name);
      return builder_.output(value.id(), *target, input);
    }
    const std::string name = text_member(item, "as").value_or(mention.name);
    require(!name.empty(), "an output has no 'tensor_name'");
    // The builder makes an output of every input that is written.
    const ValueId named = scope_.defines(name) ? scope_.find(name) : absent;
    const bool is_written = latest_.contains(named) && builder_.graph().values[named].is_input;
    if ((!is_written || asks_for_original(item)) && output_names_.insert(name).second)
      builder_.output(value.id(), name);
  }

  void read_outputs() {
    if (member(document_, "output_desc") != nullptr) {
      for (const Json* item : tensors_in(document_, "output_desc")) read_output(*item);
      return;
    }
    for (const std::string& name : results_) {
      if (!used_.contains(name)) read_output(name);
    }
  }

  const Json& document_;
  GraphBuilder builder_;
  bool is_dumped_;
  Scope scope_;
  std::unordered_map<ValueId, ValueId> latest_;  ///< From a tensor that is written in place to its contents.
  Strings results_;
  std::unordered_set<std::string> used_;
  std::unordered_set<std::string> fake_;
  std::unordered_set<std::string> accumulated_;  ///< Results that a kernel adds into their target.
  std::unordered_set<std::string> output_names_;
  int64_t fixed_bytes_ = 0;
};

}  // namespace

Graph parse_composite_json(std::string_view text, std::string name) {
  const Json document = parse_json(text);
  require(document.is_object(), "not a composite graph: it is a JSON {}, not an object",
          document.type_name());
  const Json* format = member(document, "format");
  require(format == nullptr || !format->is_number() || *format == 1, "its 'format' is from a later opsmith");
  return Reader(document).read(std::move(name));
}

}  // namespace opsmith
