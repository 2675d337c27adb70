#include "worker/protocol.h"

#include <gtest/gtest.h>
#include <sys/mman.h>
#include <unistd.h>

#include "worker/posix.h"

namespace opsmith::worker {
namespace {

Reply received(std::string_view line) {
  const Descriptor file(memfd_create("replies", 0));
  EXPECT_EQ(pwrite(file.get(), line.data(), line.size(), 0), std::ssize(line));
  return Channel(file.get(), -1).receive_reply({});
}

TEST(Protocol, ANumberThatIsNoIntegerIsNonsense) {
  EXPECT_EQ(received("{\"outcome\":\"ok\",\"wall_ns\":53}\n").wall_ns, 53);
  EXPECT_THROW(received("{\"outcome\":\"ok\",\"wall_ns\":5e72}\n"), Nonsense);
  EXPECT_THROW(received("{\"outcome\":\"ok\",\"payload\":0.5}\n"), Nonsense);
}

}  // namespace
}  // namespace opsmith::worker
