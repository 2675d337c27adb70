#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <unordered_map>

#include "graph/errors.h"
#include "graph/graph.h"

namespace opsmith {

constexpr size_t max_nodes = 100'000;
constexpr uintmax_t max_composite_bytes = 64 << 20;

/// Runs `read`, and puts `place` in front of the message of whatever it refuses.
template <class Read>
auto within(std::string_view place, Read&& read) {
  try {
    return std::forward<Read>(read)();
  } catch (const InvalidInput& error) {
    fail("{}: {}", place, error.what());
  } catch (const NoReference& error) {
    fail<NoReference>("{}: {}", place, error.what());
  }
}

/// A regular file's bytes. The message of a refusal leaves the file's name to the caller.
std::string file_contents(const std::filesystem::path& path, uintmax_t max_bytes);

/// The names that a file gives to the values of its graph.
class Scope {
 public:
  void define(const std::string& name, ValueId value);
  bool defines(const std::string& name) const { return values_.contains(name); }
  ValueId find(const std::string& name) const;

  /// Gives each value its first name. Those that have none make way.
  void name_values(Graph& graph) const;

 private:
  std::unordered_map<std::string, ValueId> values_;
  std::unordered_map<ValueId, std::string> names_;
};

}  // namespace opsmith
