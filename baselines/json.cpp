#include "baselines/json.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "baselines/measurement.h"
#include "graph/errors.h"

namespace opsmith {
namespace {

using Json = nlohmann::ordered_json;

constexpr double microsecond = 1e-6;

Json rounded(double number, int digits) { return Json::parse(fmt::format("{:.{}g}", number, digits)); }
Json microseconds(double seconds) { return rounded(seconds / microsecond, 6); }

double read_time(const Json& time, std::string_view name) {
  require(time.is_number() && time > 0, "{} must hold positive times, not {}", name, time.dump());
  return time.get<double>() * microsecond;
}

double time_at(const Json& fields, const char* name) { return read_time(fields.at(name), name); }

/// Format 1 kept every round, and no calibration.
Measurement read_rounds(const Json& fields) {
  const Json& runs = fields.at("run_us");
  const Json& compiles = fields.at("compile_us");
  require(!runs.empty() && runs.size() == compiles.size(),
          "run_us and compile_us must be as long, and not empty");
  std::vector<Sample> samples;
  for (size_t round = 0; round < runs.size(); ++round) {
    samples.push_back({read_time(runs[round], "run_us"),
                       std::max(compiles.at(round).get<double>() * microsecond, microsecond / 1000)});
  }
  return summarise(samples);
}

Measurement read_measurement(const Json& fields) {
  if (fields.at("run_us").is_array()) return read_rounds(fields);
  require(fields.at("rounds").is_number_integer(), "rounds must be an integer");
  Measurement measurement{.rounds = fields.at("rounds"),
                          .run = {time_at(fields, "run_us"), fields.at("run_noise")}};
  require(measurement.rounds > 0, "rounds must be positive");
  if (fields.contains("compile_us"))
    measurement.compile = {time_at(fields, "compile_us"), fields.at("compile_noise")};
  if (!fields.contains("calibration")) return measurement;
  const Json& probes = fields["calibration"];
  Calibration& calibration =
      measurement.calibration.emplace(time_at(probes, "clock_us"), time_at(probes, "core_us"));
  if (probes.contains("memory_us")) {
    calibration.memory = time_at(probes, "memory_us");
    calibration.memory_share = probes.at("memory_share");
    require(calibration.memory_share >= 0 && calibration.memory_share <= 1,
            "memory_share must be from 0 to 1");
  }
  return measurement;
}

}  // namespace

Json entry_json(const BaselineEntry& entry) {
  const auto& [rounds, run, compile, calibration] = entry.measurement;
  Json fields = {{"date", entry.date},
                 {"version", entry.version},
                 {"run_us", microseconds(run.seconds)},
                 {"run_noise", rounded(run.noise, 2)}};
  if (compile.seconds > 0)
    fields.update(
        {{"compile_us", microseconds(compile.seconds)}, {"compile_noise", rounded(compile.noise, 2)}});
  fields["rounds"] = rounds;
  if (calibration) {
    Json& probes = fields["calibration"] = {{"clock_us", microseconds(calibration->clock)},
                                            {"core_us", microseconds(calibration->core)}};
    if (calibration->memory > 0) {
      probes.update({{"memory_us", microseconds(calibration->memory)},
                     {"memory_share", rounded(calibration->memory_share, 2)}});
    }
  }
  if (!entry.note.empty()) fields["note"] = entry.note;
  return fields;
}

BaselineEntry read_entry(const Json& fields) {
  const bool has_note = fields.contains("note") && fields["note"].is_string();
  return {fields.at("date"), fields.at("version"), read_measurement(fields), has_note ? fields["note"] : ""};
}

Json key_json(const BaselineKey& key) {
  return {{"graph", key.graph}, {"backend", key.backend}, {"machine", key.machine}};
}

BaselineKey read_key(const Json& fields) {
  return {fields.at("machine"), fields.at("backend"), fields.at("graph")};
}

Json speed_json(const Speed& speed) {
  Json fields = key_json(speed.key);
  fields["now"] = entry_json(speed.now);
  Json& history = fields["history"] = Json::array();
  for (const BaselineEntry& entry : speed.history) history.push_back(entry_json(entry));
  if (const std::optional<Change>& change = speed.change) {
    fields["change"] = {{"run", change->run},
                        {"compile", change->compile},
                        {"drift", change->drift},
                        {"visible", std::min(change->visible, 1e9)},
                        {"is_faster", change->is_faster}};
  }
  return fields;
}

Speed read_speed(const Json& fields) {
  Speed speed{read_key(fields), read_entry(fields.at("now"))};
  for (const Json& entry : fields.at("history")) speed.history.push_back(read_entry(entry));
  if (fields.contains("change")) {
    const Json& change = fields["change"];
    require(!speed.history.empty(), "a change needs a history");
    speed.change = {change.at("run"), change.at("compile"), change.at("drift"), change.at("visible"),
                    change.at("is_faster")};
  }
  return speed;
}

}  // namespace opsmith
