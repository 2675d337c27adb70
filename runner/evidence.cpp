#include "runner/evidence.h"

#include <algorithm>
#include <numeric>

#include "runner/specimen.h"

namespace opsmith {

/// Larger tensors are not kept with a failure; its replay line makes them again.
constexpr int64_t most_evidence_bytes = int64_t{64} << 20;

Inputs stored_inputs(const DataSet& data) {
  return {data.name, [&data](std::span<const Tensor> inputs) {
            for (size_t i = 0; i < inputs.size(); ++i)
              std::ranges::copy(data.inputs[i].bytes(), inputs[i].bytes().begin());
          }};
}

std::shared_ptr<const Evidence> evidence_of(const Model& model, const Oracle& oracle, const Inputs& inputs,
                                            std::span<const Tensor> observed) {
  auto evidence = std::make_shared<Evidence>(model);
  evidence->model.data_sets.clear();
  if (model.graph.boundary_bytes() > most_evidence_bytes) return evidence;
  DataSet& data = evidence->data.emplace(inputs.name);
  for (const TensorType& type : model.graph.input_types()) data.inputs.emplace_back(storage_type(type));
  inputs.write(data.inputs);
  if (oracle.start() == Oracle::Start::outputs) {
    for (const Tensor& output : observed) data.outputs.push_back(output.clone());
  }
  return evidence;
}

std::vector<Tensor> allowed_outputs(const Evidence& evidence, Pick pick, const Profile& profile) {
  const DataSet& data = evidence.data.value();
  const Oracle::Start start = data.outputs.empty() ? Oracle::Start::inputs : Oracle::Start::outputs;
  return Oracle(evidence.model.graph, profile, start).values(pick, data.inputs, data.outputs);
}

void record(Result& result, const BackendFailure& failure) {
  result.verdict = verdict_of(failure.kind);
  result.reason = failure.what();
}

Judgement judge_run(const Oracle& oracle, const Graph& graph, Backend& backend, const Profile& profile,
                    bool measures_ulp) {
  Judgement judgement = oracle.judge(backend.inputs(), backend.outputs(), measures_ulp);
  if (judgement.mismatch && backend.info().finite_only && meets_nan(graph, backend.inputs(), profile))
    return {.outputs = std::vector<Coverage>(judgement.outputs.size(), {.size = 1})};
  return judgement;
}

void report_wrong(Result& result, const Mismatch& mismatch) {
  result.verdict = Verdict::wrong;
  result.mismatch = mismatch;
  result.reason = to_string(mismatch);
}

void report_wrong(Result& result, const Judgement& judgement, Backend& backend) {
  const Mismatch& mismatch = judgement.mismatch.value();
  report_wrong(result, mismatch);
  const Tensor& output = backend.outputs()[judgement.wrong_output];
  const size_t width = info(output.dtype()).bits / 8;
  if (width < 2) return;  // A single byte is often the poison by chance.
  const Ints strides = strides_of(output.shape());
  const int64_t position =
      std::inner_product(strides.begin(), strides.end(), mismatch.index.begin(), int64_t{0});
  const auto is_poison = [&](std::byte byte) { return byte == backend.poison(); };
  if (std::ranges::all_of(output.bytes().subspan(position * width, width), is_poison))
    result.reason += "; that value comes from memory that was never written";
}

void count_compile(Result& result, const Timing& timing) {
  result.compile_seconds += timing.wall.count();
  result.backend_cpu_seconds += timing.cpu.count();
}

void count_run(Result& result, const Timing& timing) {
  result.run_seconds += timing.wall.count();
  result.device_seconds += timing.device.count();
  result.backend_cpu_seconds += timing.cpu.count();
}

}  // namespace opsmith
