#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cli/settings.h"
#include "report/report.h"

namespace opsmith {

/// Gets the run's options, whose `stopped()` turns true on Ctrl-C or SIGTERM, and the report to fill.
/// Gives any text of its own, which is printed ahead of the closing summary's counts.
using Work = std::function<std::string(const RunOptions&, Report&)>;

/// Does a command's work with all that surrounds it: the results folder, the progress line, signals and the
/// closing summary. Gives the exit status. `planned` is the number of cases, if it is known.
int run_reported(const std::string& command, const Settings& settings, std::optional<uint64_t> planned,
                 const Work& work);

/// The same, where the work is to judge these cases.
int run_reported(const std::string& command, const Settings& settings, const CaseSource& cases);

}  // namespace opsmith
