#include "splitter/environment.h"

#include <array>
#include <fstream>

#include "graph/errors.h"

namespace opsmith {
namespace {

struct System {
  const char* index;
  const char* count;
  uint64_t first = 0;
};

constexpr System slurm{"SLURM_ARRAY_TASK_ID", "SLURM_ARRAY_TASK_COUNT"};
constexpr std::array systems = {System{"CI_NODE_INDEX", "CI_NODE_TOTAL", 1},
                                System{"SYSTEM_JOBPOSITIONINPHASE", "SYSTEM_TOTALJOBSINPHASE", 1},
                                System{"CIRCLE_NODE_INDEX", "CIRCLE_NODE_TOTAL"},
                                System{"BUILDKITE_PARALLEL_JOB", "BUILDKITE_PARALLEL_JOB_COUNT"},
                                System{"TEST_SHARD_INDEX", "TEST_TOTAL_SHARDS"},
                                slurm,
                                System{"JOB_COMPLETION_INDEX", nullptr}};

std::optional<uint64_t> number_in(const char* name, const Environment& environment) {
  const char* const text = name != nullptr ? environment(name) : nullptr;
  if (text == nullptr || *text == '\0') return std::nullopt;
  const std::optional<uint64_t> number = whole_number(text);
  require(number.has_value(), "{} is '{}', not a whole number", name, text);
  return number;
}

/// The user numbers an array's tasks, from anywhere and in any steps.
uint64_t place_in_array(uint64_t task, uint64_t count, const Environment& environment) {
  const uint64_t first = number_in("SLURM_ARRAY_TASK_MIN", environment).value_or(0);
  const uint64_t step = std::max<uint64_t>(number_in("SLURM_ARRAY_TASK_STEP", environment).value_or(1), 1);
  const uint64_t evenly_last = first + ((count - 1) * step);
  require(number_in("SLURM_ARRAY_TASK_MAX", environment).value_or(evenly_last) == evenly_last &&
              task >= first && (task - first) % step == 0,
          "the Slurm array's tasks are not evenly spaced: use a range such as --array=0-3, or give each task "
          "its --shard I/N");
  return (task - first) / step;
}

std::optional<Shard> shard_of(const System& system, std::optional<uint64_t> users_count,
                              const Environment& environment) {
  const std::optional<uint64_t> index = number_in(system.index, environment);
  if (!index) return std::nullopt;
  const std::optional<uint64_t> count =
      number_in(system.count, environment).or_else([&] { return users_count; });
  require(count.has_value(), "{} is set, but nothing says how many shards there are: write auto/N",
          system.index);
  const bool is_array = std::string_view(system.index) == slurm.index;
  const Shard shard{is_array ? place_in_array(*index, *count, environment) : *index - system.first, *count};
  require(shard.index < shard.count, "{} is {}, which is not one of {} counted from {}", system.index, *index,
          *count, system.first);
  return shard;
}

}  // namespace

std::optional<Shard> shard_from_environment(std::optional<uint64_t> count, const Environment& environment) {
  std::optional<Shard> found;
  const char* source = nullptr;
  for (const System& system : systems) {
    const std::optional<Shard> shard = shard_of(system, count, environment);
    // One system may run inside a single job of another.
    if (!shard || (found && shard->count == 1)) continue;
    if (found && found->count > 1) {
      require(shard->text() == found->text(), "{} gives shard {}, and {} gives {}: say which as I/N", source,
              found->text(), system.index, shard->text());
    }
    found = shard;
    source = system.index;
  }
  if (count) {
    require(found.has_value(), "no variable of a CI system or Slurm says which of the {} shards this is",
            *count);
    require(found->count == *count, "{} gives shard {}, not one of {}", source, found->text(), *count);
  }
  // Bazel fails a sharded test that does not show that it has understood.
  if (const char* const status = environment("TEST_SHARD_STATUS_FILE"); status != nullptr && *status != '\0')
    require(std::ofstream(status, std::ios::app).is_open(), "cannot write TEST_SHARD_STATUS_FILE, {}",
            status);
  return found;
}

}  // namespace opsmith
