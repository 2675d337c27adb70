#include "baselines/file.h"

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>
#include <ranges>

#include "graph/errors.h"
#include "runner/replacement.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr int format = 1;
constexpr double microsecond = 1e-6;

BaselineKey key_of(const Json& series) {
  return {series.at("machine"), series.at("backend"), series.at("graph")};
}

BaselineEntry decode_entry(const Json& fields) {
  BaselineEntry entry{.date = fields.at("date"), .version = fields.at("version")};
  const std::vector<double> runs = fields.at("run_us");
  const std::vector<double> compiles = fields.at("compile_us");
  require(!runs.empty() && std::ranges::min(runs) > 0, "run_us must hold positive times");
  require(compiles.size() == runs.size(), "run_us and compile_us differ in length");
  for (const auto& [run, compile] : std::views::zip(runs, compiles)) {
    entry.measurement.rounds.push_back({run * microsecond, compile * microsecond});
  }
  return entry;
}

Json encode_entry(const BaselineEntry& entry) {
  const auto times = [&](double Sample::* time) {
    Json list = Json::array();
    for (const Sample& sample : entry.measurement.rounds) {
      list.push_back(Json::parse(fmt::format("{:.4g}", sample.*time / microsecond)));
    }
    return list;
  };
  return {{"date", entry.date},
          {"version", entry.version},
          {"run_us", times(&Sample::run)},
          {"compile_us", times(&Sample::compile)}};
}

/// The file as JSON too, so that an update keeps the fields that this release does not know.
struct Contents {
  Json document = {{"format", format}, {"series", Json::array()}};
  Baselines baselines;
};

Contents load(const fs::path& path) {
  Contents contents;
  std::string place;
  try {
    if (!fs::exists(path)) return contents;
    require(fs::is_regular_file(path), "it is not a file");
    std::ifstream file(path);
    require(file.is_open(), "it cannot be read");
    if ((file >> std::ws).eof()) return contents;
    contents.document = Json::parse(file.seekg(0));
    const Json& document = contents.document;
    require(document.contains("format") && document.contains("series") && document["series"].is_array(),
            "it has no \"format\" and \"series\"");
    require(document["format"] == format, "it has format {}, and this release reads format {}",
            document["format"].dump(), format);
    for (const Json& fields : document["series"]) {
      place = fmt::format("series {}: ", contents.baselines.size() + 1);
      BaselineSeries series{.name = fields.at("case")};
      require(fields.at("history").is_array() && !fields["history"].empty(), "it has no history");
      for (const Json& entry : fields["history"]) series.history.push_back(decode_entry(entry));
      require(contents.baselines.emplace(key_of(fields), std::move(series)).second,
              "an earlier one has the same machine, backend and graph");
    }
  } catch (const std::exception& error) {
    fail("{} is no usable baseline file: {}{}", path.string(), place, error.what());
  }
  return contents;
}

std::string one_line(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

/// An object whose `list` comes last, with each item on a line of its own.
std::string with_list(Json object, const std::string& list, const std::string& margin,
                      const auto& item_text) {
  const Json items = std::move(object[list]);
  object.erase(list);
  std::string text = one_line(object);
  text.back() = ',';
  text += one_line(list) + ":[";
  for (const char* separator = "\n"; const Json& item : items)
    text += std::exchange(separator, ",\n") + margin + "  " + item_text(item);
  return text + '\n' + margin + "]}";
}

/// A line for each series and each entry, so that a diff shows an update as the lines that it adds.
std::string document_text(Json document) {
  const auto series_text = [](const Json& series) { return with_list(series, "history", "  ", one_line); };
  return with_list(std::move(document), "series", "", series_text) + '\n';
}

}  // namespace

Baselines read_baselines(const fs::path& path) { return load(path).baselines; }

void require_updatable(const fs::path& path) {
  load(path);
  const Replacement rehearsal(path);
}

void append_baselines(const fs::path& path, const Baselines& updates) {
  Replacement replacement(path);
  Json document = load(path).document;
  std::map<BaselineKey, Json> sorted;
  for (Json& series : document["series"]) {
    BaselineKey key = key_of(series);
    sorted.emplace(std::move(key), std::move(series));
  }

  for (const auto& [key, update] : updates) {
    Json& series = sorted[key];
    series["case"] = update.name;
    series.update({{"graph", key.graph}, {"backend", key.backend}, {"machine", key.machine}});
    Json& history = series["history"];
    for (const BaselineEntry& entry : update.history) history.push_back(encode_entry(entry));
    while (history.size() > kept_updates) history.erase(0);
  }

  Json& list = document["series"] = Json::array();
  for (Json& series : sorted | std::views::values) list.push_back(std::move(series));
  replacement.commit(document_text(std::move(document)));
}

}  // namespace opsmith
