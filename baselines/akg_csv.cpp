#include "baselines/akg_csv.h"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <boost/tokenizer.hpp>
#include <charconv>
#include <cmath>
#include <ranges>
#include <regex>

#include "baselines/key.h"
#include "composite/reading.h"
#include "graph/names.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

Strings cells_of(const std::string& line, char separator) {
  const boost::escaped_list_separator<char> rules("", {separator}, "\"");
  Strings cells;
  for (const std::string& cell : boost::tokenizer(line, rules)) cells.push_back(boost::trim_copy(cell));
  return cells;
}

/// Where each thing stands in a row.
struct Header {
  char separator = ',';
  bool has_decimal_commas = false;
  size_t width = 0;
  std::map<std::string, size_t> labels;                        ///< `network`, `level`, `name`.
  std::map<std::string, std::map<std::string, size_t>> dates;  ///< Each has `calls`, `avg`, `max`, `min`.
};

std::optional<Header> as_header(const std::string& line, const std::string& text) {
  static const std::regex dated(R"((calls|avg|max|min) ?(?:\(us\))? ?(\d{4})-?(\d\d)-?(\d\d))");
  for (const char separator : {',', ';', '\t'}) {
    Header header{separator};
    for (const std::string& cell : cells_of(line, separator)) {
      const std::string title = lookup_key(cell);
      std::smatch parts;
      auto& places =
          std::regex_match(title, parts, dated) ? header.dates[parts.format("$2-$3-$4")] : header.labels;
      const bool is_new = places.emplace(parts.empty() ? title : parts.str(1), header.width++).second;
      require(is_new || parts.empty(), "two columns are called {}", cell);
    }
    if (!header.labels.contains("name") || header.dates.empty()) continue;
    for (const auto& [date, places] : header.dates)
      require(places.contains("min") || places.contains("avg"), "{} has neither Min(us) nor Avg(us)", date);
    // Spreadsheets separate with semicolons where the comma is the decimal mark.
    header.has_decimal_commas = separator == ';' && std::regex_search(text, std::regex(R"(\d,\d)"));
    return header;
  }
  return std::nullopt;
}

class Row {
 public:
  Row(const std::string& line, const Header& header)
      : header_(header), cells_(cells_of(line, header.separator)) {
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
    require(cells_.size() <= header.width, "it has {} cells, and the header {}", cells_.size(), header.width);
  }

  bool is_blank() const { return cells_.empty(); }
  std::string label(const std::string& title) const { return cell(header_.labels, title); }

  /// Oldest first.
  std::vector<BaselineEntry> history() const {
    std::vector<BaselineEntry> entries;
    for (const auto& [date, places] : header_.dates) {
      const std::optional<double> mean = number(places, "avg");
      const std::optional<double> fastest = number(places, "min").or_else([&] { return mean; });
      if (!fastest) continue;
      Strings facts;
      if (mean) facts.push_back(fmt::format("mean {} us", *mean));
      if (const auto slowest = number(places, "max")) facts.push_back(fmt::format("slowest {} us", *slowest));
      const Estimate run{*fastest * 1e-6, std::abs(std::log(mean.value_or(*fastest) / *fastest))};
      const auto calls = static_cast<int>(std::clamp(number(places, "calls").value_or(1), 1.0, 1e9));
      entries.push_back({date, "", {.rounds = calls, .run = run}, fmt::to_string(fmt::join(facts, ", "))});
    }
    return entries;
  }

 private:
  using Places = std::map<std::string, size_t>;

  std::string cell(const Places& places, const std::string& title) const {
    return places.contains(title) && places.at(title) < cells_.size() ? cells_[places.at(title)] : "";
  }

  std::optional<double> number(const Places& places, const std::string& title) const {
    const std::string written = cell(places, title);
    if (written.empty() || lookup_key(written) == "failed") return std::nullopt;
    require(!header_.has_decimal_commas || !written.contains('.'),
            "column {} holds '{}', but other numbers have a comma: save it without thousands separators",
            places.at(title) + 1, written);
    const std::string text =
        header_.has_decimal_commas ? boost::replace_all_copy(written, ",", ".") : written;
    double value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    require(error == std::errc{} && *end == '\0' && value >= 0 && std::isfinite(value),
            "column {} holds '{}': write a number such as 1234.5, Failed, or nothing", places.at(title) + 1,
            written);
    return value > 0 ? std::optional(value) : std::nullopt;
  }

  const Header& header_;
  Strings cells_;
};

struct Kernel {
  fs::path file;
  std::string digest;
};

std::multimap<std::string, Kernel> kernels_by_name(const std::vector<fs::path>& graphs) {
  std::multimap<std::string, Kernel> kernels;
  for (const fs::path& file : graphs) {
    try {
      const Graph graph = read_model(file).graph;
      kernels.emplace(graph.name, Kernel{file, graph_digest(graph)});
    } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): its row is kept by name.
    }
  }
  return kernels;
}

/// Of the graphs with the row's name, the one in its network's folder; or any, if they are all the same.
const Kernel* kernel_of(const Row& row, const std::multimap<std::string, Kernel>& kernels) {
  std::string name = row.label("name");
  if (!kernels.contains(name) && name.ends_with("_kernel0")) boost::erase_last(name, "_kernel0");
  const auto [first, last] = kernels.equal_range(name);
  const auto named = std::ranges::subrange(first, last) | std::views::values;
  for (const Kernel& kernel : named) {
    if (std::ranges::contains(kernel.file, fs::path(row.label("network")))) return &kernel;
  }
  const auto is_like_the_first = [&](const Kernel& kernel) { return kernel.digest == first->second.digest; };
  return first != last && std::ranges::all_of(named, is_like_the_first) ? &first->second : nullptr;
}

}  // namespace

Imported read_akg_csv(const fs::path& file, const std::vector<fs::path>& graphs, const std::string& machine,
                      const std::string& backend) {
  return within(file.string(), [&] {
    std::string text = file_contents(file, max_composite_bytes);
    require(!text.contains('\0'), "it is not text in UTF-8: save it as \"CSV UTF-8\"");
    boost::erase_all(text, "\xEF\xBB\xBF");
    boost::replace_all(text, "\r\n", "\n");
    Strings lines;
    boost::split(lines, text, boost::is_any_of("\r\n"));

    const std::multimap<std::string, Kernel> kernels = kernels_by_name(graphs);
    Imported imported;
    std::optional<Header> header;
    const auto read_line = [&](const std::string& line) {
      if (!header) return void(header = as_header(line, text));
      require(std::ranges::count(line, '"') % 2 == 0, "a quoted cell does not end on this line");
      const Row row(line, *header);
      if (row.is_blank()) return;
      BaselineSeries series{fs::path(row.label("network")) / row.label("level") / row.label("name"),
                            row.history()};
      if (series.history.empty()) return void(++imported.untimed);
      require(!row.label("name").empty(), "it has times but no Name");
      BaselineKey key{machine, backend, "name:" + series.name};
      const Kernel* const kernel = kernel_of(row, kernels);
      if (kernel != nullptr && !imported.baselines.contains({machine, backend, kernel->digest})) {
        key.graph = kernel->digest;
        series.name = kernel->file;
      } else {
        ++imported.by_name;
      }
      // A row that is there twice adds to the same history.
      BaselineSeries& stored = imported.baselines.try_emplace(key, series.name).first->second;
      stored.history.append_range(series.history);
      std::ranges::stable_sort(stored.history, {}, &BaselineEntry::date);
    };
    for (size_t number = 1; const std::string& line : lines)
      within(fmt::format("line {}", number++), [&] { read_line(line); });
    require(header.has_value(), "no line is a header, with Name and columns such as Min(us)_20210705");
    require(!imported.baselines.empty(), "it holds no times");
    return imported;
  });
}

}  // namespace opsmith
