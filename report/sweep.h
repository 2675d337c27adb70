#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "report/summary.h"

// Views of a sweep. A run that is none has no rows, and gives empty texts.

namespace opsmith {

struct SweepRow {
  const Result* result = nullptr;
  std::string status;         ///< The verdict, or `skip` where that is `unsupported`.
  std::filesystem::path log;  ///< In the results folder.
};

std::vector<SweepRow> sweep_rows(const Summary& summary);

std::string sweep_table(const Summary& summary);  ///< For a terminal.
std::string sweep_csv(const Summary& summary);
/// All that is known of one row.
std::string sweep_log(const Result& result);

}  // namespace opsmith
