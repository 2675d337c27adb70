#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

// What a result says of a case that was timed. The folder baselines/ fills it in.

namespace opsmith {

/// Two timings are comparable only under the same key. Keys are stored, so none may change between releases.
struct BaselineKey {
  std::string machine;  ///< From `BackendInfo::machine`.
  std::string backend;  ///< From `BackendSpec::configuration`: any build or version of it has the same.
  std::string graph;    ///< From `graph_digest`.

  auto operator<=>(const BaselineKey&) const = default;
};

struct Estimate {
  double seconds = 0;  ///< In a typical round; 0 if it is not known.
  double noise = 0;    ///< The standard deviation of its logarithm over the rounds, drift taken out.
};

/// The seconds that each `worker::Probe` took beside a case.
struct Calibration {
  double clock = 0;
  double core = 0;
  double memory = 0;        ///< 0 beside a case that fits the cache.
  double memory_share = 0;  ///< From 0 to 1: how far the case follows `memory` rather than `core`.
};

struct Measurement {
  int rounds = 0;  ///< Those that count.
  Estimate run;
  Estimate compile;
  std::optional<Calibration> calibration;
};

/// What one run measured of one case.
struct BaselineEntry {
  std::string date;     ///< UTC, as in ISO 8601.
  std::string version;  ///< Of the backend.
  Measurement measurement;
  std::string note;  ///< For people.
};

/// A measurement over the one that it is compared with. 1 is no change.
struct Change {
  double run = 1;      ///< With the drift taken out.
  double compile = 0;  ///< Likewise; 0 if it is not known.
  double drift = 1;    ///< Of the machine.
  double visible = 1;  ///< The least `run` that would have been called slow 19 times in 20.
  bool is_faster = false;
};

struct Speed {
  BaselineKey key;
  BaselineEntry now;
  std::vector<BaselineEntry> history;  ///< Oldest first.
  std::optional<Change> change;        ///< From the last of those, if the two were compared.
};

}  // namespace opsmith
