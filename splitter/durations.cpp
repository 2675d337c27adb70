#include "splitter/durations.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <ranges>

#include "runner/json_files.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

int64_t shared_ending(const fs::path& a, const fs::path& b) {
  const std::vector<fs::path> parts(a.begin(), a.end());
  const std::vector<fs::path> others(b.begin(), b.end());
  return std::mismatch(parts.rbegin(), parts.rend(), others.rbegin(), others.rend()).first - parts.rbegin();
}

}  // namespace

void Durations::read(const fs::path& results) {
  constexpr double longest = 1e6;
  const fs::path log = fs::is_directory(results) ? results / "results.jsonl" : results;
  read_json_lines(log, [&](const nlohmann::ordered_json& result) {
    const fs::path file = fs::path(result.at("case").get<std::string>()).lexically_normal();
    const double seconds = std::clamp(result.at("seconds").get<double>(), 0.0, longest);
    records_.emplace(file.filename(), Record{file, std::llround(seconds * 1e6)});
  });
}

std::optional<double> Durations::seconds_of(const fs::path& file) const {
  const fs::path whole = fs::absolute(file).lexically_normal();
  const auto [first, last] = records_.equal_range(whole.filename());
  std::map<int64_t, std::pair<double, double>> by_likeness;  // A sum and a count.
  for (const Record& record : std::ranges::subrange(first, last) | std::views::values) {
    auto& [sum, count] = by_likeness[shared_ending(whole, record.file)];
    sum += static_cast<double>(record.microseconds);
    ++count;
  }
  if (by_likeness.empty()) return std::nullopt;
  const auto [sum, count] = by_likeness.rbegin()->second;
  return sum / count / 1e6;
}

}  // namespace opsmith
