#pragma once

#include <filesystem>
#include <optional>

#include "runner/pool.h"

namespace opsmith {

/// Frames of raw bytes for a graph. One holds each input in order, but for those that the graph fixes.
class FrameFile {
 public:
  /// Throws InvalidInput unless the file is a whole number of frames.
  FrameFile(std::filesystem::path path, const Graph& graph);

  const std::filesystem::path& path() const { return path_; }
  uint64_t count() const { return count_; }

 private:
  std::filesystem::path path_;
  uint64_t count_ = 0;
};

/// Compiles once, and then runs and judges `count` frames, wrapping round. Their outputs go to `output` in
/// order; a frame that gave none leaves zeros. The sink gets a result for each frame, or one for a failed
/// build.
void stream(const Case& subject, const FrameFile& frames, uint64_t count, const std::filesystem::path& output,
            const RunOptions& options, Sink& sink);

}  // namespace opsmith
