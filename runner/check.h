#pragma once

#include "backends/backend.h"
#include "numerics/profile.h"
#include "runner/case.h"
#include "runner/result.h"

namespace opsmith {

struct CheckOptions {
  Profile profile = portable_profile();
  int input_sets = 4;  ///< 1 is the ordinary set alone.
  bool compile_only = false;
  bool asks_only = false;  ///< A backend that declares its support is only asked, and its yes is a pass.
  bool measure_ulp = false;
  Limits limits;
};

/// A result that names and describes the case, and has yet to be given its verdict.
Result result_for(const Case& subject);

Verdict verdict_of(BackendFailure::Kind kind);

/// Has the backend build and run one case, and judges it. Throws only BackendUnavailable.
Result check(const Case& subject, Backend& backend, const CheckOptions& options);

/// What to do beyond running the inputs once.
struct Recheck {
  Strings disabled_passes;
  bool keeps_evidence = false;
};

/// Builds a model and judges it on one input set, each node starting from those of its operands that are
/// outputs. A run that is not shown to be wrong passes, however wide its bounds.
Result recheck(const Model& model, const DataSet& data, Backend& backend, const CheckOptions& options,
               const Recheck& how = {});

/// Judges the outputs stored in the case's data sets, which were computed elsewhere.
Result verify(const Case& subject, const Profile& profile);

/// Writes the case's ordinary input set into a backend that has compiled it, ready for timing.
void load_ordinary_inputs(const Case& subject, Backend& backend);

/// About the most memory that checking the graph takes, the harness and the backend together.
int64_t estimate_memory(const Graph& graph);

/// About how many bytes a run of it keeps returning to.
int64_t estimate_footprint(const Graph& graph);

/// About how much work checking it is, in elements touched.
int64_t estimate_work(const Graph& graph);

/// About how long that takes on one core. It is the same number on every machine.
double estimate_seconds(const Graph& graph);

}  // namespace opsmith
