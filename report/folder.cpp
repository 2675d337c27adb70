#include "report/folder.h"

#include <fmt/chrono.h>
#include <fnmatch.h>
#include <sys/file.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <ranges>
#include <system_error>
#include <vector>

#include "graph/errors.h"
#include "report/summary.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

constexpr const char* marker_name = ".opsmith-results";

/// All that a run writes. Nothing else is ever removed.
constexpr std::array our_files = {"summary.json", "results.jsonl",   "results.csv",
                                  "junit.xml",    "report.html",     "summary.md",
                                  "sweep.csv",    "conformance.csv", "conformance.json"};
constexpr std::array our_finding_files = {"finding.json",
                                          "graph.json",
                                          "control.json",
                                          "model.onnx",
                                          "report.md",
                                          "model.mlir",
                                          "model.py",
                                          "model.info",
                                          "adapters/*.py",
                                          "repro.py",
                                          "repro.json",
                                          "repro_data/input_[0-9]*.bin",
                                          "repro_data/low_[0-9]*.bin",
                                          "repro_data/high_[0-9]*.bin",
                                          "repro_data/codes_[0-9]*.bin",
                                          "test_data_set_0/input_[0-9]*.pb",
                                          "test_data_set_0/output_[0-9]*.pb"};
constexpr std::array our_finding_folders = {"adapters", "repro_data", "test_data_set_0", ""};
constexpr const char* finding_id_pattern =
    "@(wrong|error|crash|timeout)-@(others|*[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]"
    ")";

bool matches(const char* pattern, const fs::path& name) {
  return fnmatch(pattern, name.c_str(), FNM_PATHNAME | FNM_EXTMATCH) == 0;
}

bool is_real_folder(const fs::path& path) { return fs::is_directory(fs::symlink_status(path)); }

void remove_if_empty(const fs::path& folder) {
  if (is_real_folder(folder) && fs::is_empty(folder)) fs::remove(folder);
}

void clear_finding(const fs::path& finding) {
  if (!is_real_folder(finding)) return;
  for (const fs::path& file : std::vector<fs::path>(fs::recursive_directory_iterator(finding), {})) {
    const auto is_named = [&](const char* pattern) {
      return matches(pattern, file.lexically_relative(finding));
    };
    if (std::ranges::any_of(our_finding_files, is_named)) fs::remove(file);
  }
  for (const char* folder : our_finding_folders) remove_if_empty(finding / folder);
}

std::vector<fs::path> entries_like(const char* pattern, const fs::path& folder) {
  if (!fs::is_directory(folder)) return {};
  std::vector<fs::path> entries(fs::directory_iterator(folder), {});
  std::erase_if(entries, [&](const fs::path& path) { return !matches(pattern, path.filename()); });
  return entries;
}

std::vector<fs::path> findings_in(const fs::path& folder) {
  return entries_like(finding_id_pattern, folder / "findings");
}

std::vector<fs::path> sweep_logs_in(const fs::path& folder) {
  return entries_like("+([0-9]).txt", folder / "sweep-logs");
}

fs::path new_folder(std::string command) {
  const fs::path parent = "opsmith-out";
  fs::create_directories(parent);
  std::ranges::replace(command, ' ', '-');
  const auto now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  const std::string name = fmt::format("{:%Y%m%d-%H%M%S}-{}", now, command);
  fs::path path = parent / name;
  for (int number = 2; !fs::create_directory(path); ++number)
    path = parent / fmt::format("{}-{}", name, number);
  return path;
}

fs::path given_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  require(!error, "cannot make the results folder {}: {}", path.string(), error.message());
  if (fs::exists(path / marker_name)) return path;
  std::vector<fs::path> in_the_way = findings_in(path);
  in_the_way.append_range(sweep_logs_in(path));
  for (const char* name : our_files) in_the_way.push_back(path / name);
  for (const fs::path& file : in_the_way) {
    require(!fs::exists(fs::symlink_status(file)),
            "{} would be replaced, and opsmith did not write it: give --out another folder", file.string());
  }
  return path;
}

}  // namespace

OutputFile::OutputFile(fs::path path, uint64_t kept_bytes)
    : path_(std::move(path)), file_(std::fopen(path_.c_str(), kept_bytes > 0 ? "ae" : "we"), std::fclose) {
  expect(file_ != nullptr);
  if (kept_bytes > 0) fs::resize_file(path_, kept_bytes);
}

void OutputFile::write(std::string_view bytes) {
  if (bytes.empty()) return;
  expect(std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size() &&
         std::fflush(file_.get()) == 0);
}

void OutputFile::close() { expect(std::fclose(file_.release()) == 0); }

// Some network file systems have no locks, which is no reason to refuse them.
bool OutputFile::try_lock() {
  return flock(fileno(file_.get()), LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void OutputFile::expect(bool succeeded) const {
  const int error = errno;
  if (!succeeded) throw std::system_error(error, std::generic_category(), "cannot write " + path_.string());
}

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.close();
}

ResultsFolder::ResultsFolder(const std::optional<fs::path>& path, const std::string& command,
                             const Checkpoint* resumed)
    : path_(path ? given_folder(*path) : new_folder(command)), marker_(path_ / marker_name) {
  require(marker_.try_lock(), "another run is writing to {}: give each run its own --out", path_.string());
  if (resumed == nullptr) fs::remove(path_ / checkpoint_name);
  for (const std::string_view name : our_files) {
    if (resumed == nullptr || name != "results.jsonl") fs::remove(path_ / name);
  }
  for (const fs::path& earlier : findings_in(path_)) {
    if (resumed == nullptr ||
        !std::ranges::contains(resumed->so_far.findings, earlier.filename().string(), &Group::id))
      clear_finding(earlier);
  }
  for (const fs::path& log : sweep_logs_in(path_)) fs::remove(log);
  remove_if_empty(path_ / "sweep-logs");
  fs::create_directory(path_ / "findings");
}

void ResultsFolder::require_kept(const fs::path& path, std::span<const fs::path> files) {
  if (findings_in(path).empty()) return;
  const std::string findings = fs::canonical(path / "findings") / "";
  for (const fs::path& file : files) {
    require(!fs::weakly_canonical(file).string().starts_with(findings),
            "{} is among the findings that this run would replace: give --out another folder", file.string());
  }
}

void ResultsFolder::replace_checkpoint(std::string_view text) const {
  const fs::path draft = path_ / fmt::format("{}.new", checkpoint_name);
  write_file(draft, text);
  fs::rename(draft, path_ / checkpoint_name);
}

void ResultsFolder::remove_finding(const std::string& id) const { clear_finding(finding(id)); }

fs::path ResultsFolder::fresh_finding(const std::string& id) const {
  remove_finding(id);
  fs::create_directories(finding(id));
  return finding(id);
}

}  // namespace opsmith
