#include "composite/json_values.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

#include "graph/errors.h"

namespace opsmith {
namespace {

constexpr size_t max_nesting = 64;

/// The library's own builder has no limit on nesting, and with a callback it takes quadratic time.
class DocumentBuilder final : public Json::json_sax_t {
 public:
  explicit DocumentBuilder(Json& document) : slot_(&document) {}

  bool null() override { return put(nullptr); }
  bool boolean(bool value) override { return put(value); }
  bool number_integer(int64_t value) override { return put(value); }
  bool number_unsigned(uint64_t value) override { return put(value); }
  bool number_float(double value, const std::string& /*text*/) override { return put(value); }
  bool string(std::string& value) override { return put(value); }
  bool binary(Json::binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return open(Json::object()); }
  bool start_array(size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return end_array(); }
  bool end_array() override {
    open_.pop_back();
    return true;
  }
  bool key(std::string& name) override {
    const auto [entry, is_new] = open_.back()->get_ref<Json::object_t&>().try_emplace(name);
    require(is_new, "the key '{}' is given twice in one object", name);
    slot_ = &entry->second;
    return true;
  }
  bool parse_error(size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    const std::string_view cause = error.what();
    fail("{}: {:.300}", cause.contains("end of input") ? "the file is truncated" : "not JSON",
         cause.substr(cause.find("] ") + 2));
  }

 private:
  bool put(Json value) {
    if (!open_.empty() && open_.back()->is_array()) slot_ = &open_.back()->emplace_back();
    *slot_ = std::move(value);
    return true;
  }
  bool open(Json container) {
    require(open_.size() < max_nesting, "the nesting is past the limit of {} levels", max_nesting);
    put(std::move(container));
    open_.push_back(slot_);
    return true;
  }

  Json* slot_;
  std::vector<Json*> open_;
};

std::string excerpt(const Json& value) { return fmt::format("{:.60}", value.dump()); }

void collect_elements(const Json& value, std::vector<const Json*>& elements) {
  if (!value.is_array()) return elements.push_back(&value);
  for (const Json& element : value) collect_elements(element, elements);
}

std::vector<const Json*> elements_of(const Json& value) {
  std::vector<const Json*> elements;
  collect_elements(value, elements);
  return elements;
}

/// JSON has no NaN or infinity, so they are written as text.
double read_real(const Json& element) {
  if (element.is_number()) return element.get<double>();
  if (element.is_boolean()) return element.get<bool>() ? 1 : 0;
  if (const auto* text = element.get_ptr<const std::string*>()) {
    double value = 0;
    const char* const end = text->data() + text->size();
    const auto parsed = std::from_chars(text->data(), end, value);
    if (parsed.ec == std::errc{} && parsed.ptr == end) return value;
  }
  fail("{} is not a number", excerpt(element));
}

Int128 read_integer(const Json& element, DType dtype) {
  const Int128 value = [&]() -> Int128 {
    if (element.is_number_unsigned()) return element.get<uint64_t>();
    if (element.is_number_integer()) return element.get<int64_t>();
    const double real = read_real(element);
    if (std::abs(real) > 0x1p64 || real != std::trunc(real)) fail("{} is no {}", excerpt(element), dtype);
    return static_cast<Int128>(real);
  }();
  if (value < lowest_integer(dtype) || value > highest_integer(dtype))
    fail("{} is out of the range of {}", excerpt(element), dtype);
  return value;
}

Shape read_shape(const Json& extents) {
  if (extents.is_string()) return parse_shape(extents.get_ref<const std::string&>());
  if (!extents.is_array()) fail("the shape {} is not a list of extents", excerpt(extents));
  Shape shape;
  for (const Json& extent : extents)
    shape.push_back(static_cast<int64_t>(read_integer(extent, DType::int64)));
  validate(shape);
  return shape;
}

bool is_int64(const Json& value) {
  return value.is_boolean() ||
         (value.is_number_integer() && (!value.is_number_unsigned() || value.get<uint64_t>() <= INT64_MAX));
}

template <class Element>
Attribute one_or_list(const Json& value, Element (*read)(const Json&)) {
  if (!value.is_array()) return read(value);
  std::vector<Element> elements;
  for (const Json& element : value) elements.push_back(read(element));
  return elements;
}

/// With few digits, if they give the same number of the type.
std::string real_json(double value, DType dtype) {
  if (!std::isfinite(value)) return fmt::format("\"{}\"", value);
  const Tensor rounded({dtype, {}});
  for (const int digits : {4, 7, 9}) {
    const std::string text = fmt::format("{:.{}g}", value, digits);
    double shorter = 0;
    std::from_chars(text.data(), text.data() + text.size(), shorter);
    rounded.set_real(0, shorter);
    if (rounded.real(0) == value) return Json(shorter).dump();
  }
  return Json(value).dump();
}

std::string element_json(const Tensor& tensor, int64_t index) {
  if (is_float(tensor.dtype())) return real_json(tensor.real(index), tensor.dtype());
  if (tensor.dtype() == DType::boolean) return tensor.integer(index) != 0 ? "true" : "false";
  return fmt::format("{}", tensor.integer(index));
}

}  // namespace

Json parse_json(std::string_view text) {
  require(text.find_first_not_of(" \t\r\n") != std::string_view::npos, "the file is empty");
  require(!text.contains('\0'), "the file holds NUL bytes: it is binary or UTF-16, and must be UTF-8 text");
  Json document;
  DocumentBuilder builder(document);
  Json::sax_parse(text, &builder, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return document;
}

bool is_json(std::string_view text) {
  try {
    return !parse_json(text).is_discarded();
  } catch (const InvalidInput&) {
    return false;
  }
}

const Json* member(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

std::optional<std::string> text_member(const Json& object, std::string_view key) {
  const Json* value = member(object, key);
  if (value == nullptr) return std::nullopt;
  if (!value->is_string()) fail("'{}' must be text, not {}", key, excerpt(*value));
  return value->get<std::string>();
}

Declared read_declared(const Json& description) {
  if (description.is_string()) return {.name = description.get<std::string>()};
  if (!description.is_object() && !description.is_null())
    fail("{} is neither a tensor's name nor its description", excerpt(description));
  Declared declared{.name = text_member(description, "tensor_name").value_or(""),
                    .format = text_member(description, "format").value_or("")};
  try {
    if (const auto name = text_member(description, "data_type")) declared.dtype = parse_dtype(*name);
    if (const Json* shape = member(description, "shape")) declared.shape = read_shape(*shape);
  } catch (const InvalidInput& error) {
    fail("tensor '{}': {}", declared.name, error.what());
  }
  return declared;
}

Shape nested_shape(const Json& elements) {
  if (!elements.is_array()) return {};
  Shape shape = elements.empty() ? Shape{} : nested_shape(elements.front());
  for (size_t row = 1; row < elements.size(); ++row)
    require(nested_shape(elements[row]) == shape, "the rows of a constant differ in length");
  shape.insert(shape.begin(), std::ssize(elements));
  validate(shape);
  return shape;
}

DType natural_dtype(const Json& elements) {
  const std::vector<const Json*> all = elements_of(elements);
  if (!all.empty() && std::ranges::all_of(all, &Json::is_boolean)) return DType::boolean;
  return std::ranges::all_of(all, &Json::is_number_integer) ? DType::int64 : DType::float32;
}

Tensor read_tensor(const Json& elements, const TensorType& type) {
  // MindSpore writes junk as the value of a constant that has no elements.
  if (type.size() == 0) return Tensor(type);
  const TensorType stored = storage_type(type);
  const std::vector<const Json*> all = elements_of(elements);
  if (elements.is_array() && std::ssize(all) != stored.size())
    fail("{} values do not fill {}", all.size(), to_string(type));

  const Tensor tensor(stored);
  const int64_t size = stored.size();
  // A single number is real, so its imaginary part stays 0.
  const int64_t step = elements.is_array() ? 1 : size / type.size();
  for (int64_t i = 0; i < size; i += step) {
    const Json& element = *all[elements.is_array() ? i : 0];
    if (is_float(stored.dtype)) {
      tensor.set_real(i, read_real(element));
    } else {
      tensor.set_integer(i, read_integer(element, stored.dtype));
    }
  }
  return tensor.viewed_as(type);
}

Attribute read_attribute(const Json& value) {
  if (const Json* elements = member(value, "value")) {
    const Declared declared = read_declared(value);
    const TensorType type{declared.dtype.value_or(natural_dtype(*elements)),
                          declared.shape ? *declared.shape : nested_shape(*elements)};
    require(elements->is_array() || type.size() <= 1, "a tensor attribute must list its elements");
    return read_tensor(*elements, type);
  }
  const auto all_are = [&](auto kind) {
    return value.is_array() ? std::ranges::all_of(value, kind) : std::invoke(kind, value);
  };
  if (all_are(is_int64)) {
    return one_or_list(
        value,
        +[](const Json& element) { return static_cast<int64_t>(read_integer(element, DType::int64)); });
  }
  if (all_are(&Json::is_number)) return one_or_list(value, read_real);
  if (all_are(&Json::is_string))
    return one_or_list(value, +[](const Json& element) { return element.get<std::string>(); });
  return excerpt(value);
}

std::string json_text(std::string_view text) {
  return Json(text).dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

std::string elements_json(const Tensor& tensor) {
  const Tensor stored = tensor.viewed_as(storage_type(tensor.type()));
  if (stored.size() == 1) return element_json(stored, 0);
  Strings elements(stored.size());
  for (int64_t i = 0; i < std::ssize(elements); ++i) elements[i] = element_json(stored, i);
  return fmt::format("[{}]", fmt::join(elements, ", "));
}

std::string attribute_json(const Attribute& attribute) {
  if (const auto* tensor = std::get_if<Tensor>(&attribute))
    return fmt::format(R"({{{}, "value": {}}})", type_json(tensor->type()), elements_json(*tensor));
  if (const auto* text = std::get_if<std::string>(&attribute)) return json_text(*text);
  if (const auto* real = std::get_if<double>(&attribute)) return real_json(*real, DType::float64);
  Strings elements;
  if (const auto* texts = std::get_if<Strings>(&attribute)) {
    for (const std::string& text : *texts) elements.push_back(json_text(text));
  } else if (const auto* reals = std::get_if<Reals>(&attribute)) {
    if (!std::ranges::all_of(*reals, [](double real) { return std::isfinite(real); }))
      return json_text(attribute_text(attribute));
    for (const double real : *reals) elements.push_back(real_json(real, DType::float64));
  } else {
    return attribute_text(attribute);
  }
  return fmt::format("[{}]", fmt::join(elements, ", "));
}

std::string type_json(const TensorType& type) {
  return fmt::format(R"("data_type": "{}", "shape": {})", type.dtype, type.shape);
}

}  // namespace opsmith
