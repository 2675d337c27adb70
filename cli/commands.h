#pragma once

#include "cli/command.h"

namespace opsmith {

Command fuzz_command();
Command run_command();
Command verify_command();
Command reduce_command();
Command accept_command();
Command conform_command();
Command baseline_command();
Command sweep_command();
Command split_command();
Command merge_command();
Command ops_command();
Command backends_command();
Command stream_command();

}  // namespace opsmith
