#include <algorithm>
#include <ranges>

#include "backends/backend.h"
#include "graph/errors.h"
#include "graph/names.h"

namespace opsmith {
namespace {

template <class Entry>
const Entry* find_by(std::span<const Entry> entries, std::string_view Entry::* name,
                     std::string_view wanted) {
  const auto found = std::ranges::find(entries, wanted, name);
  return found == entries.end() ? nullptr : &*found;
}

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

const BackendKind::Option* find_option(const BackendKind& kind, std::string_view key) {
  return find_by(std::span(kind.options), &BackendKind::Option::key, key);
}

void check_option(const BackendKind& kind, std::string_view key, std::string_view value) {
  const BackendKind::Option* option = find_option(kind, key);
  if (option == nullptr) {
    // Only a user's plug-in knows its own options.
    require(kind.name == "plugin", "backend {} has no option '{}'; it has {}", kind.name, key,
            fmt::join(kind.options | std::views::transform(&BackendKind::Option::key), ", "));
    return;
  }
  require(!value.empty(), "backend option {} needs a value: {}", key, option->meaning);
  require(option->choices.empty() || std::ranges::contains(option->choices, value),
          "backend option {} cannot be '{}'; it is one of {}", key, value, fmt::join(option->choices, ", "));
}

}  // namespace

const BackendKind& kind_named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const BackendKind& kind : backend_kinds()) {
    if (lookup_key(name) == kind.name) return kind;
    names.push_back(kind.name);
  }
  fail("unknown backend '{}' (there are {}){}", name, fmt::join(names, ", "), did_you_mean(name, names));
}

std::span<const BackendKind> backend_kinds() {
  static const std::vector<BackendKind> kinds = {
      {"onnxruntime",
       "ONNX Runtime on the CPU",
       {{"lib", "the libonnxruntime.so to load"},
        {"opt", "how far graphs are optimised", "all", {"none", "basic", "extended", "all"}},
        {"threads", "threads inside an operator", "1"}},
       Seconds(2)},
      {"plugin", "any library with opsmith's C interface; other options go to it", {{"lib", "the library"}}},
  };
  return kinds;
}

BackendSpec BackendSpec::parse(const std::string& text) {
  const size_t colon = std::min(text.find(':'), text.size());
  const BackendKind& kind = kind_named(trimmed(std::string_view(text).substr(0, colon)));
  BackendSpec spec{.name = std::string(kind.name)};
  for (const auto part :
       std::string_view(text).substr(std::min(colon + 1, text.size())) | std::views::split(',')) {
    const std::string_view option = trimmed(std::string_view(part));
    if (option.empty()) continue;
    const size_t equals = option.find('=');
    require(equals != std::string_view::npos && equals > 0, "backend option '{}' is not key=value", option);
    const std::string_view key = trimmed(option.substr(0, equals));
    const std::string_view value = trimmed(option.substr(equals + 1));
    check_option(kind, key, value);
    require(spec.options.emplace(key, value).second, "backend option {} is given twice", key);
  }
  require(spec.name != "plugin" || spec.options.contains("lib"),
          "backend plugin needs its library: plugin:lib=FILE");
  return spec;
}

std::string BackendSpec::text() const {
  std::string text = name;
  for (char separator = ':'; const auto& [key, value] : options) {
    text += fmt::format("{}{}={}", std::exchange(separator, ','), key, value);
  }
  return text;
}

std::string BackendSpec::configuration() const {
  BackendSpec bare = *this;
  std::erase_if(bare.options, [&](const auto& given) {
    const BackendKind::Option* option = find_option(kind_named(name), given.first);
    return given.first == "lib" || (option != nullptr && option->usual == given.second);
  });
  return bare.text();
}

}  // namespace opsmith
