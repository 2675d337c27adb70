#pragma once

#include <string>

#include "runner/options.h"

namespace opsmith {

/// How replay lines name the program: $OPSMITH_COMMAND, else what `set_program_name` gave, else `opsmith`.
std::string program_name();
void set_program_name(std::string name);

/// Words as a POSIX shell reads them back.
std::string shell_line(const Strings& words);

/// The options that can change a verdict, where they differ from the defaults.
Strings option_words(const RunOptions& options);

}  // namespace opsmith
