#pragma once

#include <vector>

#include "baselines/gate.h"
#include "cli/settings.h"

// What the commands that time cases, or that handle the baseline file, share.

namespace opsmith {

struct TimingSettings : Settings {
  BaselineOptions baseline;
  Strings timing_words;  ///< The options below that can change a verdict, as they were given.

  /// Readies the process and the `plan` for the gate, once the arguments are parsed.
  BaselineOptions gate_options();
};

enum class Timed : uint8_t { rounds, uncalibrated, tolerance, compile_tolerance };

void add_options(Command& command, TimingSettings& settings, std::initializer_list<Timed> options);

Option baseline_option(std::filesystem::path& file, Times times = Times::once);

/// `Recorded 3 graphs in baseline.json.`
std::string recorded_text(size_t graphs, const std::filesystem::path& file);

/// `import`, `export` and `show`.
std::vector<Command> baseline_file_commands();

}  // namespace opsmith
