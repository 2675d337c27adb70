#pragma once

#include <filesystem>
#include <vector>

#include "triage/known.h"

namespace opsmith {

/// An entry for each failure in a results folder: by cause for generated cases, else by case. Throws
/// InvalidInput.
std::vector<KnownIssue> failures_in(const std::filesystem::path& results);

/// Adds entries to a known-issues file, in one step, and gives how many were not there yet.
int64_t accept(const std::vector<KnownIssue>& issues, const std::filesystem::path& file);

}  // namespace opsmith
