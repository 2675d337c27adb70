#include "baselines/file.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <ranges>

#include "baselines/json.h"
#include "composite/reading.h"
#include "runner/json_files.h"
#include "runner/replacement.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

/// Entries of format 1 are read too, and stay in an updated file as they are.
constexpr int format = 2;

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
    const std::string text = file_contents(path, most_json_bytes);
    if (text.find_first_not_of(" \t\r\n") == std::string::npos) return contents;
    contents.document = parse_document(text);
    const Json& document = contents.document;
    require(document.contains("format") && document.contains("series") && document["series"].is_array(),
            "it has no \"format\" and \"series\"");
    require(document["format"] == 1 || document["format"] == format,
            "it has format {}, and this release reads up to {}", document["format"].dump(), format);
    for (const Json& fields : document["series"]) {
      place = fmt::format("series {}: ", contents.baselines.size() + 1);
      BaselineSeries series{.name = fields.at("case")};
      require(fields.at("history").is_array() && !fields["history"].empty(), "it has no history");
      for (const Json& entry : fields["history"]) series.history.push_back(read_entry(entry));
      require(contents.baselines.emplace(read_key(fields), std::move(series)).second,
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
  document["format"] = format;
  std::map<BaselineKey, Json> sorted;
  for (Json& series : document["series"]) {
    BaselineKey key = read_key(series);
    sorted.emplace(std::move(key), std::move(series));
  }

  for (const auto& [key, update] : updates) {
    Json& series = sorted[key];
    series["case"] = update.name;
    series.update(key_json(key));
    Json& history = series["history"];
    for (const BaselineEntry& entry : update.history) {
      if (const Json fields = entry_json(entry); !std::ranges::contains(history, fields))
        history.push_back(fields);
    }
    while (history.size() > kept_updates) history.erase(0);
  }

  Json& list = document["series"] = Json::array();
  for (Json& series : sorted | std::views::values) list.push_back(std::move(series));
  replacement.commit(document_text(std::move(document)));
}

size_t record_speeds(const fs::path& path, std::span<const Result> results) {
  Baselines updates;
  for (const Result& result : results) {
    if (!result.speed) continue;
    // Of cases with the same graph, the first by name labels it.
    BaselineSeries& series = updates[result.speed->key];
    if (series.history.empty() || result.name < series.name) series = {result.name, {result.speed->now}};
  }
  if (!updates.empty()) append_baselines(path, updates);
  return updates.size();
}

}  // namespace opsmith
