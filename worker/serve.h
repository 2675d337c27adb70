#pragma once

#include "opsmith/plugin.h"

namespace opsmith::worker {

/// The descriptors that requests come from and replies go to.
struct Pipes {
  int requests = -1;
  int replies = -1;
};

/// Moves standard input and output out of a plug-in's way: it reads nothing, and what it prints goes to the
/// log.
Pipes take_standard_pipes();

/// Answers requests until `stop`, and gives the exit status. With `adapter`, this process has just become
/// Python, and that is its plug-in.
int serve(Pipes pipes, const OpsmithPlugin* adapter = nullptr) noexcept;

}  // namespace opsmith::worker
