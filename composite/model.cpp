#include "composite/model.h"

#include <algorithm>
#include <set>

#include "composite/json_values.h"
#include "composite/onnx_import.h"
#include "composite/reading.h"
#include "graph/names.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

std::string extension(const fs::path& path) { return lookup_key(path.extension().string()); }

/// Sorted, and without hidden files.
std::vector<fs::directory_entry> entries_of(const fs::path& folder) {
  std::error_code error;
  std::vector<fs::directory_entry> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (!entry.path().filename().string().starts_with('.')) entries.push_back(entry);
  }
  if (error) fail("{} cannot be read: {}", folder.string(), error.message());
  std::ranges::sort(entries, {},
                    [](const fs::directory_entry& entry) -> auto& { return entry.path().native(); });
  return entries;
}

bool is_folder(const fs::directory_entry& entry) {
  std::error_code ignored;
  return entry.is_directory(ignored);
}

struct TestFolder {
  fs::path model;
  std::vector<fs::path> data_sets;
};

/// An ONNX test folder holds `model.onnx`, or one model of any name, beside `test_data_set_*`.
std::optional<TestFolder> as_test_folder(const std::vector<fs::directory_entry>& entries) {
  std::vector<fs::path> models;
  std::vector<fs::path> data_sets;
  for (const fs::directory_entry& entry : entries) {
    if (extension(entry) == ".onnx") models.push_back(entry);
    if (entry.path().filename().string().starts_with("test_data_set_") && is_folder(entry))
      data_sets.push_back(entry);
  }
  if (models.size() > 1)
    std::erase_if(models, [](const fs::path& path) { return path.filename() != "model.onnx"; });
  if (models.empty() || data_sets.empty()) return std::nullopt;
  // By number: test_data_set_10 comes after test_data_set_9.
  std::ranges::stable_sort(data_sets, {}, [](const fs::path& path) { return path.native().size(); });
  return TestFolder{models.front(), data_sets};
}

/// JSON of another kind is no case. A broken file is one, so that it gets reported.
bool may_be_graph(const fs::path& file) {
  if (extension(file) != ".json") return extension(file) == ".info" || extension(file) == ".onnx";
  try {
    const std::string text = file_contents(file, max_composite_bytes);
    return text.contains("\"op_desc\"") || text.contains("\"input_desc\"") || !is_json(text);
  } catch (const InvalidInput&) {
    return true;
  }
}

bool holds_results(const fs::path& folder) {
  std::error_code ignored;
  return folder.filename() == "opsmith-out" || fs::exists(folder / "results.jsonl", ignored);
}

class Search {
 public:
  void add_file(const fs::path& file, const fs::path& real_folder) {
    if (seen_.insert((real_folder / file.filename()).string()).second) found_.push_back(file);
  }

  void add_folder(const fs::path& folder) {
    const fs::path real = fs::canonical(folder);
    if (!seen_.insert(real.string()).second) return;
    const std::vector<fs::directory_entry> entries = entries_of(folder);
    if (as_test_folder(entries)) return found_.push_back(folder);
    for (const fs::directory_entry& entry : entries) {
      const fs::path path = folder == "." ? entry.path().filename() : entry.path();
      if (!is_folder(entry)) {
        if (may_be_graph(path)) add_file(path, real);
      } else if (!holds_results(path)) {
        add_folder(path);
      }
    }
  }

  std::vector<fs::path> finish() && {
    std::ranges::sort(found_, {}, &fs::path::native);
    return std::move(found_);
  }

 private:
  std::set<std::string> seen_;
  std::vector<fs::path> found_;
};

}  // namespace

std::vector<fs::path> find_models(const std::vector<fs::path>& paths) {
  Search search;
  for (fs::path path : paths) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    if (error) fail("{}: {}", path.string(), error.message());
    if (!path.has_filename()) path = path.parent_path();
    if (fs::is_directory(status)) {
      search.add_folder(path);
    } else {
      search.add_file(path, fs::canonical(fs::absolute(path).parent_path()));
    }
  }
  return std::move(search).finish();
}

Model read_model(const fs::path& path, const ReadOptions& options) {
  return within(path.string(), [&]() -> Model {
    if (std::error_code ignored; fs::is_directory(path, ignored)) {
      const std::optional<TestFolder> folder = as_test_folder(entries_of(path));
      if (!folder) fail("not an ONNX test folder, which holds model.onnx and test_data_set_0");
      return import_onnx(folder->model, folder->data_sets, options);
    }
    if (extension(path) == ".onnx") return import_onnx(path, {}, options);
    return {.graph = parse_composite_json(file_contents(path, max_composite_bytes), path.stem())};
  });
}

}  // namespace opsmith
