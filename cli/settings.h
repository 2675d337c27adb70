#pragma once

#include <filesystem>
#include <initializer_list>
#include <optional>
#include <vector>

#include "cli/command.h"
#include "report/summary.h"
#include "runner/files.h"
#include "splitter/partition.h"
#include "triage/known.h"

namespace opsmith {

/// What the options that several commands share have set.
struct Settings {
  std::vector<std::filesystem::path> paths;
  RunOptions run;
  FileOptions reading;
  Shard shard;
  Splitting splitting;
  std::string plan;  ///< What is to be run, in words that all shards of one run must agree on.
  std::optional<uint64_t> seed;
  std::optional<int> opset;
  std::optional<int64_t> mean_elements;
  std::optional<std::vector<KnownIssue>> known;
  std::optional<std::filesystem::path> out;
  bool resumes = false;

  /// With `--resume`, how far the run in `out` got, if it had begun.
  std::optional<Checkpoint> checkpoint() const;
  /// The shard's files among `paths`. Throws InvalidInput if no shard would get any. Adds to the `plan`.
  std::vector<std::filesystem::path> files();
  /// A case for each of those.
  CaseSource file_source();
};

enum class Shared : uint8_t {
  paths,
  dim,
  backend,
  via,
  profile,
  shard,
  split,
  durations,
  jobs,
  timeout,
  memory,
  input_sets,
  compile_only,
  seed,
  opset,
  mean_elements,
  known,
  out,
  no_reduce,
  resume,
};

/// Gives a command these options, which write into `settings` when it is parsed.
void add_options(Command& command, Settings& settings, std::initializer_list<Shared> options);

/// Those of a command that checks cases on a backend: `backend` to `seed` above, `known` and `out`.
void add_run_options(Command& command, Settings& settings);

}  // namespace opsmith
