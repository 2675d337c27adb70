// opsmith-worker: the process in which a compiler under test runs. See docs/backends.md.

#include <cstdio>
#include <exception>
#include <string_view>

#include "worker/relay.h"

int main(int argc, char** argv) try {
  using namespace opsmith::worker;
  const bool is_remote = argc > 1 && argv[1] == std::string_view("--relay");
  return is_remote ? relay(take_standard_pipes()) : serve(take_standard_pipes());
} catch (const std::exception& error) {
  std::fprintf(stderr, "opsmith-worker: %s\n", error.what());
  return 2;
}
