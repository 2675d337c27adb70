#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>

#include "fuzz/request.h"
#include "runner/pool.h"

// The libFuzzer engine. Its bytes are the generator's choices, and it keeps those that reach something new.

namespace opsmith {

/// The one case that these bytes make, as the engine names it in a replay line.
CaseSource case_from_choices(const FuzzRequest& request, std::string_view hexadecimal,
                             const RunOptions& options);

/// Judges cases on one worker until there have been `count` or the time is up. `store` holds the bytes that
/// earlier runs kept, and gains this one's. libFuzzer can be started once in a process.
void run_guided(const FuzzRequest& request, uint64_t seed, std::optional<uint64_t> count,
                const std::filesystem::path& store, const RunOptions& options, Sink& sink);

}  // namespace opsmith
