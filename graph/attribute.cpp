#include "graph/attribute.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <charconv>
#include <cmath>
#include <optional>

#include "graph/errors.h"
#include "graph/names.h"

namespace opsmith {
namespace {

template <class Number>
std::optional<std::vector<Number>> parse_all(const Strings& words) {
  std::vector<Number> numbers;
  for (const std::string& word : words) {
    const char* const end = word.data() + word.size();
    const auto parsed = std::from_chars(word.data(), end, numbers.emplace_back());
    if (parsed.ec != std::errc{} || parsed.ptr != end) return std::nullopt;
  }
  return numbers;
}

template <class Element>
Attribute one_or_all(std::vector<Element> elements, bool is_list) {
  if (is_list || elements.size() != 1) return elements;
  return elements.front();
}

std::optional<Reals> as_reals(const Attribute& attribute) {
  if (const auto* one = std::get_if<int64_t>(&attribute)) return Reals{static_cast<double>(*one)};
  if (const auto* one = std::get_if<double>(&attribute)) return Reals{*one};
  if (const auto* all = std::get_if<Ints>(&attribute)) return Reals(all->begin(), all->end());
  if (const auto* all = std::get_if<Reals>(&attribute)) return *all;
  if (const auto* tensor = std::get_if<Tensor>(&attribute)) return tensor->reals();
  return std::nullopt;
}

std::optional<Ints> as_integers(const Attribute& attribute) {
  if (const auto* one = std::get_if<int64_t>(&attribute)) return Ints{*one};
  if (const auto* all = std::get_if<Ints>(&attribute)) return *all;
  if (const auto* name = std::get_if<std::string>(&attribute)) {
    const auto type = std::ranges::find_if(all_dtypes(), [key = lookup_key(*name)](const DTypeInfo& entry) {
      return key == entry.name || key == entry.onnx_name;
    });
    return type == all_dtypes().end() ? std::nullopt : std::optional(Ints{static_cast<int64_t>(type->dtype)});
  }
  const std::optional<Reals> reals = as_reals(attribute);
  const auto is_whole = [](double value) { return std::abs(value) < 0x1p63 && value == std::trunc(value); };
  if (!reals || !std::ranges::all_of(*reals, is_whole)) return std::nullopt;
  return Ints(reals->begin(), reals->end());
}

std::optional<Strings> as_texts(const Attribute& attribute) {
  if (const auto* one = std::get_if<std::string>(&attribute)) return Strings{*one};
  if (const auto* all = std::get_if<Strings>(&attribute)) return *all;
  return std::nullopt;
}

template <class Element>
std::optional<Attribute> shaped(std::optional<std::vector<Element>> elements, bool is_list) {
  if (!elements || (!is_list && elements->size() != 1)) return std::nullopt;
  return one_or_all(*std::move(elements), is_list);
}

std::optional<Attribute> converted(const Attribute& attribute, AttributeKind kind) {
  using enum AttributeKind;
  if (kind == integer || kind == integers) return shaped(as_integers(attribute), kind == integers);
  if (kind == real || kind == reals) return shaped(as_reals(attribute), kind == reals);
  // An equation such as "ij,jk->ik" looks like a list until its kind is known.
  if (const auto* parts = std::get_if<Strings>(&attribute); parts != nullptr && kind == text) {
    std::string joined;
    for (const std::string& part : *parts) joined.append(part).push_back(',');
    return joined.substr(0, joined.size() - 1);
  }
  if (kind == text || kind == texts) return shaped(as_texts(attribute), kind == texts);
  if (const auto* one = std::get_if<int64_t>(&attribute))
    return Tensor::of_integers({DType::int64, {1}}, {one, 1});
  const std::optional<Reals> values = as_reals(attribute);
  if (!values) return std::nullopt;
  return Tensor::of_reals({DType::float32, {std::ssize(*values)}}, *values);
}

}  // namespace

Attribute parse_attribute(std::string_view text) {
  std::string body = boost::trim_copy(std::string(text));
  if (lookup_key(body) == "true" || lookup_key(body) == "false")
    return int64_t{lookup_key(body) == "true" ? 1 : 0};
  const bool is_list =
      (body.starts_with('[') && body.ends_with(']')) || (body.starts_with('(') && body.ends_with(')'));
  if (is_list) body = boost::trim_copy_if(body.substr(1, body.size() - 2), boost::is_any_of(" ,"));
  if (is_list && body.empty()) return Ints{};

  Strings words;
  boost::split(words, body, boost::is_any_of(" ,x"), boost::token_compress_on);
  if (auto integers = parse_all<int64_t>(words)) return one_or_all(*std::move(integers), is_list);
  if (auto reals = parse_all<double>(words)) return one_or_all(*std::move(reals), is_list);
  boost::split(words, body, boost::is_any_of(","));
  for (std::string& word : words) boost::trim_if(word, boost::is_any_of(" '\""));
  return one_or_all(std::move(words), is_list);
}

std::string attribute_text(const Attribute& attribute) {
  return std::visit(
      []<class Held>(const Held& held) -> std::string {
        if constexpr (std::is_same_v<Held, Tensor>) {
          return fmt::format("{}", held.reals());
        } else {
          return fmt::format("{}", held);
        }
      },
      attribute);
}

Attribute convert(const Attribute& attribute, AttributeKind kind) {
  if (kind_of(attribute) == kind) return attribute;
  if (std::optional<Attribute> result = converted(attribute, kind)) return *std::move(result);
  constexpr std::array kinds = {"an integer",        "a number",        "text",    "a list of integers",
                                "a list of numbers", "a list of texts", "a tensor"};
  fail("'{}' is not {}", attribute_text(attribute), kinds.at(std::to_underlying(kind)));
}

}  // namespace opsmith
