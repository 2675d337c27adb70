#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "report/summary.h"

namespace opsmith {

using Json = nlohmann::ordered_json;

/// A document that starts with its `format`, with bytes that are not UTF-8 replaced. An indent of -1 makes
/// one line.
std::string document(const Json& fields, int indent = 2);

Json verdict_fields(const VerdictCounts& counts);

/// The command, backend, profile, seed and shard.
Json run_fields(const RunInfo& run);

}  // namespace opsmith
