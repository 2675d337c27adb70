#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace opsmith {

struct Checkpoint;

constexpr const char* checkpoint_name = ".opsmith-checkpoint";

/// A file whose every write is checked and flushed. Failure throws std::system_error, naming it.
class OutputFile {
 public:
  /// It goes on after the first `kept_bytes`.
  explicit OutputFile(std::filesystem::path path, uint64_t kept_bytes = 0);
  void write(std::string_view bytes);
  void close();
  /// Against other processes, until it is closed.
  bool try_lock();

 private:
  void expect(bool succeeded) const;

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes);

/// The folder of one run's results, held against other runs. A marker file says that opsmith wrote there.
class ResultsFolder {
 public:
  /// Takes `path` and removes an earlier run's files from it, or makes a new folder under `opsmith-out/`.
  /// Throws InvalidInput rather than replace a file that opsmith did not write. Of a run that is resumed,
  /// what its checkpoint counts stays.
  ResultsFolder(const std::optional<std::filesystem::path>& path, const std::string& command,
                const Checkpoint* resumed = nullptr);

  /// Throws InvalidInput if taking `path` would remove one of `files`.
  static void require_kept(const std::filesystem::path& path, std::span<const std::filesystem::path> files);

  const std::filesystem::path& path() const { return path_; }
  /// A folder for the finding, with none of our files in it.
  std::filesystem::path fresh_finding(const std::string& id) const;
  /// Whenever this process dies, the old one or the new one is there.
  void replace_checkpoint(std::string_view text) const;
  void remove_finding(const std::string& id) const;
  std::filesystem::path finding(const std::string& id) const { return path_ / "findings" / id; }

 private:
  std::filesystem::path path_;
  OutputFile marker_;
};

}  // namespace opsmith
