#pragma once

#include <filesystem>

#include "report/summary.h"

namespace opsmith {

/// A finished run, read back from its results folder. Throws InvalidInput, naming the file and the cause, for
/// a run that was cut short or has lost a part.
Summary read_results(const std::filesystem::path& folder);

/// Nothing if no run that can be resumed has written there.
std::optional<Checkpoint> read_checkpoint(const std::filesystem::path& folder);

}  // namespace opsmith
