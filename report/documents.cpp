#include "report/documents.h"

#include "report/matrix.h"
#include "report/sweep.h"
#include "report/views.h"

namespace opsmith {

void write_documents(const Summary& summary, const ResultsFolder& folder) {
  const std::filesystem::path& top = folder.path();
  for (const Group& finding : summary.findings)
    write_file(folder.finding(finding.id) / "finding.json", finding_json(finding, summary.run));
  if (summary.run.command == "conform") {
    write_file(top / "conformance.csv", conformance_csv(summary.cells));
    write_file(top / "conformance.json", conformance_json(summary.cells, summary.run));
  }
  if (const std::vector<SweepRow> rows = sweep_rows(summary); !rows.empty()) {
    std::filesystem::create_directory(top / rows[0].log.parent_path());
    for (const SweepRow& row : rows) write_file(top / row.log, sweep_log(*row.result));
    write_file(top / "sweep.csv", sweep_csv(summary));
  }
  write_file(top / "results.csv", results_csv(summary));
  write_file(top / "junit.xml", junit_xml(summary));
  const Pages pages = report_pages(summary);
  write_file(top / "report.html", pages.html);
  write_file(top / "summary.md", pages.markdown);
  write_file(top / "summary.json", summary_json(summary));  // Last, so that it vouches for the rest.
}

}  // namespace opsmith
