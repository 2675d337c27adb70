#pragma once

#include <nlohmann/json_fwd.hpp>

#include "runner/speed.h"

// Timings as the baseline file and a run's results both store them. The readers throw InvalidInput or
// nlohmann::json::exception.

namespace opsmith {

nlohmann::ordered_json entry_json(const BaselineEntry& entry);
BaselineEntry read_entry(const nlohmann::ordered_json& fields);

nlohmann::ordered_json key_json(const BaselineKey& key);
BaselineKey read_key(const nlohmann::ordered_json& fields);

nlohmann::ordered_json speed_json(const Speed& speed);
Speed read_speed(const nlohmann::ordered_json& fields);

}  // namespace opsmith
