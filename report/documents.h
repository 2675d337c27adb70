#pragma once

#include "report/folder.h"
#include "report/summary.h"

namespace opsmith {

/// Writes all that a results folder gets at the end of a run. The findings' folders must be there.
void write_documents(const Summary& summary, const ResultsFolder& folder);

}  // namespace opsmith
