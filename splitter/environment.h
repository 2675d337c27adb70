#pragma once

#include <cstdlib>
#include <functional>
#include <optional>

#include "splitter/shard.h"

namespace opsmith {

/// A variable's value, or null.
using Environment = std::function<const char*(const char* name)>;

/// The shard that a CI system or Slurm has given this job; nothing outside a parallel job. `count` is the
/// user's, which Kubernetes needs. Throws InvalidInput if the variables make no shard, or disagree.
std::optional<Shard> shard_from_environment(std::optional<uint64_t> count,
                                            const Environment& environment = std::getenv);

}  // namespace opsmith
