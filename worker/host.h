#pragma once

#include <optional>
#include <string>
#include <vector>

#include "opsmith/plugin.h"
#include "worker/arena_view.h"
#include "worker/protocol.h"

namespace opsmith::worker {

/// Carries out requests on a plug-in, timing it and checking what it does to its tensors.
class Host {
 public:
  /// Without an `adapter`, `start` loads a library.
  Host(int arena, const OpsmithPlugin* adapter)
      : adapter_(adapter),
        read_only_(arena, ArenaView::Access::read),
        writable_(arena, ArenaView::Access::write) {}
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  Reply serve(Request request, const std::string& payload);

  /// The place in the arena of an address that the plug-in may only read. Safe in a signal handler.
  std::optional<size_t> input_offset(const void* address) const;

 private:
  struct Tensors {
    std::vector<Slot> slots;
    std::vector<DLTensor> tensors;

    void assign(std::vector<Slot> described);
    void place(ArenaView& view);
  };

  Reply start(const Request& request);
  Reply compile(Request request, const std::string& model);
  Reply run(std::byte poison);
  Reply timed_run(const OpsmithTensors& placed);
  Reply time(int64_t budget_ns);
  Reply coverage();
  Reply release(size_t kept_bytes);
  OpsmithTensors tensors() const;

  const OpsmithPlugin* adapter_;
  const OpsmithPlugin* plugin_ = nullptr;
  void* self_ = nullptr;
  ArenaView read_only_;
  ArenaView writable_;
  Tensors inputs_;
  Tensors outputs_;
};

}  // namespace opsmith::worker
