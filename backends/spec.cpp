#include "backends/spec.h"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "backends/tvm_remote.h"
#include "graph/errors.h"
#include "graph/names.h"

namespace opsmith {
namespace {

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

/// An option that ends in a dot stands for all keys that start with it.
const BackendKind::Option* find_option(const BackendKind& kind, std::string_view key) {
  const auto found = std::ranges::find_if(kind.options, [&](const BackendKind::Option& option) {
    return option.key.ends_with('.') ? key.starts_with(option.key) : key == option.key;
  });
  return found == kind.options.end() ? nullptr : &*found;
}

bool is_thread_count(std::string_view text) {
  int count = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), count);
  return error == std::errc{} && end == text.end() && count >= 1 && count <= 1024;
}

void check_option(const BackendKind& kind, std::string_view key, std::string_view value) {
  const BackendKind::Option* option = find_option(kind, key);
  if (option == nullptr) {
    // Only a user's plug-in knows its own options.
    require(kind.is_users(), "backend {} has no option '{}'; it has {}", kind.name, key,
            fmt::join(kind.options | std::views::transform(&BackendKind::Option::key), ", "));
    return;
  }
  require(!value.empty(), "backend option {} needs a value: {}", key, option->meaning);
  require(key != "threads" || is_thread_count(value), "threads must be from 1 to 1024, not '{}'", value);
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
  require(spec.name != "python" || spec.options.contains("module"),
          "backend python needs its module: python:module=M");
  if (spec.name == "tvm") settle_tvm_remote(spec.options);
  return spec;
}

std::string BackendSpec::option(const std::string& key) const {
  if (const auto given = options.find(key); given != options.end()) return given->second;
  const BackendKind::Option* const known = find_option(kind_named(name), key);
  return known != nullptr ? std::string(known->usual) : "";
}

std::map<std::string, std::string> BackendSpec::plugin_options() const {
  std::map<std::string, std::string> all = options;
  for (const BackendKind::Option& known : kind_named(name).options) {
    if (!known.usual.empty()) all.emplace(known.key, known.usual);
  }
  all.erase("timed");
  if (kind_named(name).is_python()) all.erase("python");
  return all;
}

std::optional<int> BackendSpec::devices() const {
  if (!via.empty()) return static_cast<int>(via.size());
  // A TVM server holds one session at a time.
  const bool is_served = name == "tvm" && (options.contains("tracker") || option("rpc").contains(':'));
  return is_served ? std::optional(1) : std::nullopt;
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
    return given.first == "lib" || given.first == "python" ||
           (option != nullptr && option->usual == given.second);
  });
  return bare.text();
}

}  // namespace opsmith
