#include "report/catalogue.h"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>
#include <ranges>

#include "graph/errors.h"
#include "ops/opsets.h"
#include "ops/registry.h"
#include "report/json.h"
#include "report/text.h"

namespace opsmith {
namespace {

std::string_view name_of(AttributeKind kind) {
  constexpr std::array names = {"integer", "real", "text", "integers", "reals", "texts", "tensor"};
  return names.at(std::to_underlying(kind));
}

std::string_view name_of(Arity arity) {
  constexpr std::array names = {"single", "optional", "variadic"};
  return names.at(std::to_underlying(arity));
}

std::string_view judged_by(const Operator& op) {
  if (op.reference) return "reference";
  return op.decomposition ? "decomposition" : "nothing";
}

Strings type_names(const Formal& formal) {
  Strings names;
  for (const DTypeInfo& type : all_dtypes()) {
    if (formal.allows(type.dtype)) names.emplace_back(type.name);
  }
  return names;
}

/// Filled to the width of a terminal, with every line but the first indented under `label`.
std::string filled(const std::string& label, const Strings& words) {
  constexpr size_t width = 100;
  std::string text = label;
  size_t line_start = 0;
  for (const std::string& word : words) {
    if (text.size() - line_start + word.size() >= width) {
      line_start = text.size() + 1;
      text += '\n' + std::string(label.size(), ' ');
    }
    text += ' ' + word;
  }
  return text + '\n';
}

std::string formals_text(const char* title, const std::vector<Formal>& formals) {
  std::string text = fmt::format("\n{}\n", title);
  for (const Formal& formal : formals) {
    const std::string arity =
        formal.arity == Arity::single ? "" : fmt::format(" ({})", name_of(formal.arity));
    text += filled(fmt::format("  {:<24} {}:", formal.name + arity, formal.type_name), type_names(formal));
  }
  return text;
}

std::string attributes_text(const Operator& op, const Signature& signature) {
  std::string text = signature.attributes.empty() ? "" : "\nattributes\n";
  for (const auto& [name, attribute] : signature.attributes) {
    text +=
        fmt::format("  {:<24} {}{}", name, name_of(attribute.kind), attribute.required ? ", required" : "");
    if (attribute.fallback) text += ", default " + attribute_text(*attribute.fallback);
    for (const auto& [alias, meant] : op.attribute_aliases)
      text += meant == name ? ", also spelled " + alias : "";
    text += '\n';
  }
  return text;
}

Json formals_json(const std::vector<Formal>& formals) {
  Json list = Json::array();
  for (const Formal& formal : formals) {
    list.push_back({{"name", formal.name},
                    {"arity", name_of(formal.arity)},
                    {"type_name", formal.type_name},
                    {"dtypes", type_names(formal)}});
  }
  return list;
}

Json value_json(const Attribute& attribute) {
  return std::visit(
      []<class Held>(const Held& held) -> Json {
        if constexpr (std::is_same_v<Held, Tensor>) {
          return held.reals();
        } else {
          return held;
        }
      },
      attribute);
}

Json operator_json(const Operator& op, int opset) {
  const Signature& signature = *op.signature_in(opset);
  Json attributes = Json::object();
  for (const auto& [name, attribute] : signature.attributes) {
    attributes[name] = {{"kind", name_of(attribute.kind)}, {"required", attribute.required}};
    if (attribute.fallback) attributes[name]["default"] = value_json(*attribute.fallback);
  }
  return {{"name", op.name},
          {"aliases", op.aliases},
          {"family", op.family},
          {"standard", op.is_standard()},
          {"opsets", opsets_having(op)},
          {"opset", opset},
          {"operands", formals_json(signature.operands)},
          {"results", formals_json(signature.results)},
          {"attributes", attributes},
          {"reference", static_cast<bool>(op.reference)},
          {"decomposition", static_cast<bool>(op.decomposition)},
          {"generator", static_cast<bool>(op.draw)}};
}

}  // namespace

std::string operator_list() {
  std::map<std::string, Strings> families;
  for (const Operator& op : all_operators()) families[op.family].push_back(op.name);
  std::string text;
  for (const auto& [family, names] : families) text += filled(fmt::format("{:<15}", family), names);
  return text + fmt::format("\n{}; `opsmith ops NAME` describes one.\n",
                            counted(std::ssize(all_operators()), "operator"));
}

std::string operator_page(const Operator& op, std::optional<int> opset) {
  const int shown = opset.value_or(usual_opset(op));
  const Signature* const signature = op.signature_in(shown);
  if (signature == nullptr) fail("{} does not exist in opset {}", op.name, shown);
  const std::vector<int> opsets = opsets_having(op);

  std::string text =
      fmt::format("{} ({}, {})\n", op.name, op.is_standard() ? "ONNX" : "not in ONNX", op.family);
  if (!op.aliases.empty()) text += filled("  aliases:  ", op.aliases);
  text += fmt::format("  opsets:    {} to {}; shown for {}\n", opsets.front(), opsets.back(), shown);
  text += fmt::format("  judged by: {}\n", judged_by(op));
  text += formals_text("operands", signature->operands) + formals_text("results", signature->results);
  text += attributes_text(op, *signature);
  const std::string description = boost::trim_copy(signature->description);
  return description.empty() ? text : fmt::format("{}\n{}\n", text, description);
}

std::string operators_json(std::span<const Operator> operators, std::optional<int> opset) {
  Json list = Json::array();
  for (const Operator& op : operators) {
    const int shown = opset.value_or(usual_opset(op));
    if (op.signature_in(shown) != nullptr) list.push_back(operator_json(op, shown));
  }
  return document({{"operators", list}});
}

}  // namespace opsmith
