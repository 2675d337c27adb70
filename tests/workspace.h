#pragma once

#include <fmt/format.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>

namespace opsmith {

inline std::string text_of(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw std::runtime_error("cannot read " + file.string());
  return (std::ostringstream() << stream.rdbuf()).str();
}

/// A folder that lasts as long as one test.
class Workspace {
 public:
  Workspace() {
    std::string pattern = std::filesystem::temp_directory_path() / "opsmith-test-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("cannot make " + pattern);
    root_ = pattern;
  }
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace() { std::filesystem::remove_all(root_); }

  const std::filesystem::path& root() const { return root_; }
  std::filesystem::path operator/(const std::filesystem::path& name) const { return root_ / name; }

  std::filesystem::path write(const std::filesystem::path& name, const std::string& text) const {
    std::filesystem::create_directories((root_ / name).parent_path());
    std::ofstream(root_ / name, std::ios::binary) << text;
    return root_ / name;
  }

  /// A composite file of one operator on one vector, `x`, giving `y`.
  std::filesystem::path write_graph(const std::filesystem::path& name, const std::string& op,
                                    int64_t length = 40, const std::string& dtype = "float32") const {
    return write(name, fmt::format(R"({{
      "input_desc": [[{{"tensor_name": "x", "data_type": "{}", "shape": [{}]}}]],
      "op_desc": [{{"name": "{}", "input_desc": [[{{"tensor_name": "x"}}]], "output_desc": [{{"tensor_name": "y"}}]}}]
    }})",
                                   dtype, length, op));
  }

 private:
  std::filesystem::path root_;
};

}  // namespace opsmith
