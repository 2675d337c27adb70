#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "worker/posix.h"
#include "worker/protocol.h"

/// Any bytes from a worker are replies, up to where the channel breaks.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace opsmith::worker;
  const Descriptor file(memfd_create("replies", 0));
  if (pwrite(file.get(), data, size, 0) < 0) std::abort();
  Channel channel(file.get(), -1);
  std::array<std::byte, 4> payload{};
  try {
    for (size_t count = 0;; ++count)
      channel.receive_reply(std::span(payload).first(count % 2 * payload.size()));
  } catch (const ChannelBroken&) {
    return 0;
  }
}
