// opsmith-worker: the process in which a compiler under test runs. See docs/backends.md.

#include <cstdio>
#include <exception>
#include <string_view>

#include "worker/coverage.h"
#include "worker/relay.h"

/// An instrumented library calls this as it is loaded. libFuzzer has one too, so it stays out of our library.
extern "C" void __sanitizer_cov_8bit_counters_init(uint8_t* begin, uint8_t* end) {
  opsmith::worker::add_counters({begin, end});
}

int main(int argc, char** argv) try {
  using namespace opsmith::worker;
  const bool is_remote = argc > 1 && argv[1] == std::string_view("--relay");
  return is_remote ? relay(take_standard_pipes()) : serve(take_standard_pipes());
} catch (const std::exception& error) {
  std::fprintf(stderr, "opsmith-worker: %s\n", error.what());
  return 2;
}
