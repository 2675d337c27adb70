#pragma once

#include <functional>

#include "oracle/oracle.h"
#include "runner/check.h"

// Putting what a backend did into a result.

namespace opsmith {

constexpr std::string_view too_wide = "the bounds were too wide to judge by";

/// One input set, which can be written out any number of times.
struct Inputs {
  std::string name;
  std::function<void(std::span<const Tensor>)> write;
};

/// It refers to `data`.
Inputs stored_inputs(const DataSet& data);

std::shared_ptr<const Evidence> evidence_of(const Model& model, const Oracle& oracle, const Inputs& inputs,
                                            std::span<const Tensor> observed);

/// For evidence that has its data. Few failures are ever shown, so this is not worked out with the rest.
std::vector<Tensor> allowed_outputs(const Evidence& evidence, Pick pick, const Profile& profile);

/// Judges the backend's last run. A run that the backend's own assumptions rule out shows nothing.
Judgement judge_run(const Oracle& oracle, const Graph& graph, Backend& backend, const Profile& profile,
                    bool measures_ulp = false);

void report_wrong(Result& result, const Mismatch& mismatch);
/// For the backend's last run, whose outputs can tell that the element was never written.
void report_wrong(Result& result, const Judgement& judgement, Backend& backend);
void record(Result& result, const BackendFailure& failure);
void count_compile(Result& result, const Timing& timing);
void count_run(Result& result, const Timing& timing);

}  // namespace opsmith
