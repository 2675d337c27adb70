#pragma once

#include <span>
#include <string>

#include "fuzz/conformance.h"
#include "report/summary.h"

namespace opsmith {

// Views of a conformance matrix. Cells that have had no case are left out.

/// For a column: `f32`, `bf16`.
std::string short_name(DType dtype);
/// For a cell that has had a case: `ok`, its worst error in ULP, `-`, `?`, `WRONG`.
std::string mark_of(const Cell& cell);

/// A row for each operator and a column for each type, for a terminal.
std::string conformance_table(std::span<const Cell> cells);
std::string conformance_csv(std::span<const Cell> cells);
std::string conformance_json(std::span<const Cell> cells, const RunInfo& run);

}  // namespace opsmith
