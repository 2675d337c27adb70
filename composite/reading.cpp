#include "composite/reading.h"

#include <algorithm>
#include <fstream>
#include <unordered_set>

#include "graph/names.h"

namespace opsmith {

std::string file_contents(const std::filesystem::path& path, uintmax_t max_bytes) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) fail("cannot be read: {}", error.message());
  require(size <= max_bytes, "its {} bytes are past the limit of {} MiB", size, max_bytes >> 20U);
  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes.data(), std::ssize(bytes)))
    fail("cannot be read: {}", std::generic_category().message(errno));
  return bytes;
}

void Scope::define(const std::string& name, ValueId value) {
  require(!name.empty(), "a tensor has no name");
  require(values_.emplace(name, value).second, "tensor '{}' is defined twice", name);
  names_.emplace(value, name);
}

ValueId Scope::find(const std::string& name) const {
  if (const auto found = values_.find(name); found != values_.end()) return found->second;
  std::vector<std::string_view> known;
  known.reserve(values_.size());
  for (const auto& entry : values_) known.push_back(entry.first);
  std::ranges::sort(known);
  fail("tensor '{}' is undefined: it is no input and no result of an earlier node{}", name,
       did_you_mean(name, known));
}

void Scope::name_values(Graph& graph) const {
  std::unordered_set<std::string> others;
  for (ValueId id = 0; id < std::ssize(graph.values); ++id) {
    std::string& name = graph.values[id].name;
    if (const auto given = names_.find(id); given != names_.end()) {
      name = given->second;
    } else {
      while (defines(name) || !others.insert(name).second) name.push_back('_');
    }
  }
}

}  // namespace opsmith
