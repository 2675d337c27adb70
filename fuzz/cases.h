#pragma once

#include <cstdint>
#include <optional>

#include "fuzz/generate.h"
#include "runner/options.h"
#include "runner/source.h"
#include "splitter/shard.h"

namespace opsmith {

/// The arguments of `opsmith fuzz` that ask for this request.
Strings request_words(const FuzzRequest& request);

/// The command for this request, without a seed.
std::string fuzz_command_line(const FuzzRequest& request, const RunOptions& options);

/// The command that runs a case of this request, but for the case's number at its end.
std::string fuzz_replay(const FuzzRequest& request, uint64_t seed, const RunOptions& options);

/// How many cases a request gets when nothing says: none stands for as many as time allows.
std::optional<uint64_t> default_case_count(const FuzzRequest& request);

/// The shard's part of the first `count` cases of a run, each with its replay line. Throws InvalidInput,
/// saying which rule is broken, unless each named operator can meet the request.
CaseSource fuzz_cases(const FuzzRequest& request, uint64_t seed, std::optional<uint64_t> count,
                      const RunOptions& options, const Shard& shard = {});

}  // namespace opsmith
