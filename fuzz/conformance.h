#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "fuzz/generate.h"
#include "runner/pool.h"
#include "splitter/shard.h"

namespace opsmith {

/// One operator in one type, and what became of its cases.
struct Cell {
  std::string op;
  DType dtype{};
  int opset = default_opset;
  std::map<Verdict, int64_t> verdicts;
  double worst_ulp = 0;
  /// The case that speaks for the cell: a failure if there is one, else a pass, else a refusal.
  std::optional<Result> decisive;
  uint64_t decisive_index = 0;

  void add(const Result& result, uint64_t index);
};

/// The shard's cells for the request's operators, or for all. An operator has one for each type of its first
/// operand that has a choice, narrowed to the request's types if it gives any.
std::vector<Cell> conformance_cells(const FuzzRequest& request, const Shard& shard = {});

/// Judges `cases` cases of each cell, as `fuzz OP --dtype T` draws them, and passes each result on to `sink`.
void check_cells(std::vector<Cell>& cells, const FuzzRequest& request, uint64_t seed, uint64_t cases,
                 RunOptions options, Sink& sink);

}  // namespace opsmith
