#include "runner/replay.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <cstdlib>

namespace opsmith {
namespace {

std::string& given_name() {
  static std::string name = "opsmith";
  return name;
}

std::string quoted(const std::string& word, bool is_first) {
  // A first word with `=` in it would be an assignment, and zsh expands any word that starts with one.
  const std::string_view marks = is_first || word.starts_with('=') ? "_-+.,:/@" : "_-+.,:/@=";
  const auto is_plain = [&](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || marks.contains(letter);
  };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
  return '\'' + boost::replace_all_copy(word, "'", R"('\'')") + '\'';
}

}  // namespace

std::string program_name() {
  const char* const command = std::getenv("OPSMITH_COMMAND");
  return command != nullptr && *command != '\0' ? command : given_name();
}

void set_program_name(std::string name) { given_name() = std::move(name); }

std::string shell_line(const Strings& words) {
  std::string line;
  for (const std::string& word : words) line += line.empty() ? quoted(word, true) : ' ' + quoted(word, false);
  return line;
}

Strings option_words(const RunOptions& options) {
  const RunOptions defaults;
  Strings words;
  const auto add = [&](const char* name, const auto& value) {
    words.append_range(Strings{name, fmt::to_string(value)});
  };
  if (options.backend && options.backend->text() != BackendSpec{}.text())
    add("--backend", options.backend->text());
  for (const std::string& via : options.backend ? options.backend->via : Strings{}) add("--via", via);
  if (options.profile_source != defaults.profile_source) add("--profile", options.profile_source);
  if (options.check.input_sets != defaults.check.input_sets) add("--input-sets", options.check.input_sets);
  if (options.check.compile_only) words.emplace_back("--compile-only");
  if (options.timeout) add("--timeout", fmt::format("{}s", options.timeout->count()));
  if (options.memory_bytes) add("--memory", fmt::format("{}B", *options.memory_bytes));
  return words;
}

}  // namespace opsmith
