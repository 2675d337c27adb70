#include <csignal>
#include <exception>

#include "cli/commands.h"
#include "report/log.h"
#include "runner/machine.h"
#include "runner/replay.h"

int main(int argc, char** argv) {
  using namespace opsmith;
  keep_heap_warm();
  start_log(Verbosity::normal);
  (void)std::signal(SIGXFSZ, SIG_IGN);  // A file size limit is then a failed write, like a full disk.
  try {
    set_program_name(argv[0]);
    const Command program{.name = "opsmith",
                          .summary = "Tests compilers of tensor operators.",
                          .examples = {"opsmith fuzz add --shape 677x1474 --shape 677x1474 --dtype float32",
                                       "opsmith run corpus", "opsmith fuzz --help"},
                          .subcommands = {
                              fuzz_command(),
                              run_command(),
                              verify_command(),
                              reduce_command(),
                              accept_command(),
                              conform_command(),
                              baseline_command(),
                              sweep_command(),
                              split_command(),
                              merge_command(),
                              stream_command(),
                              ops_command(),
                              backends_command(),
                          }};
    return dispatch(program, {argv, static_cast<size_t>(argc)});
  } catch (const std::exception& error) {
    log_error(error.what());
    return 2;
  }
}
