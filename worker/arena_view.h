#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace opsmith::worker {

/// A mapping of the arena. It outlasts cases, so that each page is faulted in once, and in bulk.
class ArenaView {
 public:
  enum class Access : uint8_t {
    read,
    write,
    own,  ///< Writes, and also grows the file and gives it its pages.
  };

  ArenaView(int fd, Access access) : fd_(fd), access_(access) {}

  /// Makes the first `size` bytes ready for use. They may move; earlier copies of `data` keep their mapping.
  void prepare(size_t size);
  /// Notes that the pages past `size` are gone. The owner's call is what frees them.
  void shrink(size_t size);

  const std::shared_ptr<std::byte>& data() const { return data_; }
  size_t capacity() const { return capacity_; }
  size_t prepared() const { return prepared_; }

 private:
  int fd_;
  Access access_;
  std::shared_ptr<std::byte> data_;
  size_t capacity_ = 0;
  size_t prepared_ = 0;
};

}  // namespace opsmith::worker
