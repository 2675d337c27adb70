#pragma once

#include <string>
#include <vector>

#include "baselines/file.h"
#include "report/summary.h"

// Views of timed cases and of the baseline file.

namespace opsmith {

/// Those that were timed: failures first, then by how much they changed.
std::vector<const Result*> timed_results(const Summary& summary);

/// Sentences on the suite as a whole: its change, the machine's, and what could have been seen. Empty if
/// nothing was compared.
Strings speed_overview(const Summary& summary);

/// The improvements and that overview, for a terminal.
std::string speed_text(const Summary& summary);

std::string history_text(const Baselines& baselines);
/// A row for each entry.
std::string history_csv(const Baselines& baselines);

/// Microseconds for a spreadsheet; nothing for a time that is not known.
std::string microseconds_cell(double seconds);

}  // namespace opsmith
