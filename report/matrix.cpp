#include "report/matrix.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <nlohmann/json.hpp>

#include "report/json.h"
#include "report/text.h"

namespace opsmith {
namespace {

std::string ulp_text(double ulp) {
  if (ulp < 9.95) return fmt::format("{:.1f}", ulp);
  return ulp < 9999.5 ? fmt::format("{:.0f}", ulp) : ">1e4";
}

}  // namespace

std::string short_name(DType dtype) {
  std::string name(info(dtype).name);
  for (const auto& [whole, letter] : {std::pair{"float", "f"}, {"uint", "u"}, {"int", "i"}, {"complex", "c"}})
    boost::replace_first(name, whole, letter);
  return name.contains("m") && name.starts_with("f8") ? name.substr(2) : name;
}

std::string mark_of(const Cell& cell) {
  const Result& decisive = *cell.decisive;
  if (decisive.verdict == Verdict::pass) return cell.worst_ulp == 0 ? "ok" : ulp_text(cell.worst_ulp);
  if (decisive.verdict == Verdict::unsupported) return "-";
  if (decisive.verdict == Verdict::inconclusive) return "?";
  return boost::to_upper_copy(std::string(to_string(decisive.verdict)));
}

std::string conformance_table(std::span<const Cell> cells) {
  using Row = std::map<DType, std::string>;
  std::map<std::string, Row> rows;
  Row heading;
  std::map<DType, size_t> widths;
  size_t name_width = 0;
  VerdictCounts counts;
  for (const Cell& cell : cells) {
    if (!cell.decisive) continue;
    const std::string& mark = rows[cell.op][cell.dtype] = mark_of(cell);
    heading[cell.dtype] = short_name(cell.dtype);
    widths[cell.dtype] = std::max({widths[cell.dtype], mark.size(), heading[cell.dtype].size()});
    name_width = std::max(name_width, cell.op.size());
    ++counts[cell.decisive->verdict];
  }
  if (rows.empty()) return "";

  const auto line = [&](const std::string& name, const Row& row) {
    std::string text = fmt::format("{:<{}} ", name, name_width);
    for (const DTypeInfo& type : all_dtypes()) {
      if (!widths.contains(type.dtype)) continue;
      text +=
          fmt::format(" {:>{}}", row.contains(type.dtype) ? row.at(type.dtype) : "", widths.at(type.dtype));
    }
    return boost::trim_right_copy(text) + '\n';
  };
  constexpr int rows_between_headings = 40;
  std::string text;
  for (int number = 0; const auto& [name, row] : rows) {
    if (number++ % rows_between_headings == 0) text += '\n' + line("", heading);
    text += line(name, row);
  }
  return text + fmt::format(
                    "\nok: pass   a number: pass, and the worst error in ULP   -: unsupported   "
                    "?: inconclusive\ncells: {}\n",
                    to_string(counts));
}

std::string conformance_csv(std::span<const Cell> cells) {
  std::string text = "op,dtype,opset,verdict,worst_ulp,cases,reason,replay\r\n";
  for (const Cell& cell : cells) {
    if (!cell.decisive) continue;
    text += fmt::format("{},{},{},{},{:.4g},{},{},{}\r\n", cell.op, cell.dtype, cell.opset,
                        to_string(cell.decisive->verdict), cell.worst_ulp, csv_cell(to_string(cell.verdicts)),
                        csv_cell(cell.decisive->reason), csv_cell(cell.decisive->replay));
  }
  return text;
}

std::string conformance_json(std::span<const Cell> cells, const RunInfo& run) {
  Json fields = run_fields(run);
  Json& list = fields["cells"] = Json::array();
  for (const Cell& cell : cells) {
    if (!cell.decisive) continue;
    list.push_back({{"op", cell.op},
                    {"dtype", info(cell.dtype).name},
                    {"opset", cell.opset},
                    {"verdict", to_string(cell.decisive->verdict)},
                    {"worst_ulp", cell.worst_ulp},
                    {"verdicts", verdict_fields(cell.verdicts)},
                    {"reason", cell.decisive->reason},
                    {"replay", cell.decisive->replay}});
  }
  return document(fields);
}

}  // namespace opsmith
