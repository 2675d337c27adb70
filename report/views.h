#pragma once

#include <string>

#include "report/summary.h"

namespace opsmith {

// The text of each document in a results folder.

std::string result_json(const Result& result);  ///< One line.
std::string finding_json(const Group& finding, const RunInfo& run);
std::string summary_json(const Summary& summary);
std::string checkpoint_json(const Checkpoint& checkpoint);
std::string results_csv(const Summary& summary);
std::string junit_xml(const Summary& summary);

struct Pages {
  std::string html;
  std::string markdown;
};
Pages report_pages(const Summary& summary);

}  // namespace opsmith
