#include <fmt/format.h>
#include <fmt/ranges.h>

#include "report/speeds.h"
#include "report/text.h"
#include "report/views.h"

namespace opsmith {
namespace {

std::string speed_cells(const Speed* speed) {
  if (speed == nullptr) return ",,,";
  const Measurement& now = speed->now.measurement;
  return fmt::format(
      "{},{},{}", microseconds_cell(now.run.seconds), microseconds_cell(now.compile.seconds),
      speed->change ? fmt::format("{:.4f},{:.4f}", speed->change->run, speed->change->visible) : ",");
}

}  // namespace

std::string results_csv(const Summary& summary) {
  std::string text =
      "case,verdict,reason,ops,nodes,elements,seconds,compile_seconds,run_seconds,replay,device_seconds,"
      "overhead_seconds,timed_us,timed_compile_us,change,visible_change\r\n";
  for (const Result& result : summary.logged) {
    text += fmt::format("{},{},{},{},{},{},{:.6f},{:.6f},{:.6f},{},{:.6f},{:.6f},{}\r\n",
                        csv_cell(result.name), to_string(result.verdict), csv_cell(result.reason),
                        csv_cell(fmt::to_string(fmt::join(result.ops, " "))), result.nodes, result.elements,
                        result.seconds, result.compile_seconds, result.run_seconds, csv_cell(result.replay),
                        result.device_seconds, result.overhead_seconds(), speed_cells(result.speed.get()));
  }
  return text;
}

}  // namespace opsmith
