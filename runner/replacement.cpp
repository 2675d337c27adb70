#include "runner/replacement.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

namespace opsmith {

namespace fs = std::filesystem;

Replacement::Replacement(const fs::path& path)
    : failure_("cannot write " + path.string()), path_(fs::weakly_canonical(fs::absolute(path))) {
  // What is still a link now is one to a file that is yet to be made.
  if (fs::is_symlink(path_)) path_ = path_.parent_path() / fs::read_symlink(path_);
  draft_ = path_.parent_path() / ('.' + path_.filename().string() + ".draft");
  std::error_code ignored;
  fs::create_directories(path_.parent_path(), ignored);

  // The holder before us renames or removes the draft that we waited on, and then we need the next one.
  for (;;) {
    file_ =
        worker::Descriptor(checked(open(draft_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666)));
    checked(flock(file_.get(), LOCK_EX));
    struct stat held{};
    struct stat named{};
    checked(fstat(file_.get(), &held));
    if (stat(draft_.c_str(), &named) == 0 && named.st_ino == held.st_ino) return;
  }
}

Replacement::~Replacement() {
  if (!committed_) unlink(draft_.c_str());
}

void Replacement::commit(std::string_view contents) {
  checked(ftruncate(file_.get(), 0));
  while (!contents.empty())
    contents.remove_prefix(checked(write(file_.get(), contents.data(), contents.size())));
  if (struct stat old{}; stat(path_.c_str(), &old) == 0) checked(fchmod(file_.get(), old.st_mode));
  checked(fsync(file_.get()));
  checked(rename(draft_.c_str(), path_.c_str()));
  committed_ = true;
}

}  // namespace opsmith
