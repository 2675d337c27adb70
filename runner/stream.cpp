#include "runner/stream.h"

#include <fmt/std.h>

#include <cstring>
#include <fstream>

#include "graph/errors.h"
#include "runner/evidence.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

char* chars_of(const Tensor& tensor) { return reinterpret_cast<char*>(tensor.bytes().data()); }

/// Reads the next frame into tensors of its own, in which the fixed inputs already stand.
void read_frame(std::istream& file, const Graph& graph, const DataSet& frame) {
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    if (!graph.values[graph.inputs[i]].contents)
      file.read(chars_of(frame.inputs[i]), frame.inputs[i].type().byte_count());
  }
}

void judge_frame(Result& result, const Model& model, const Oracle& oracle, const DataSet& frame,
                 Backend& backend, const Profile& profile) try {
  const Judgement judgement = judge_run(oracle, model.graph, backend, profile);
  if (judgement.mismatch) {
    report_wrong(result, judgement, backend);
    result.evidence = evidence_of(model, oracle, stored_inputs(frame), {});
  } else if (!judgement.coverage().is_tight()) {
    fail<NoReference>("{}", too_wide);
  }
} catch (const NoReference& lack) {
  result.verdict = Verdict::inconclusive;
  result.reason = lack.what();
}

}  // namespace

FrameFile::FrameFile(fs::path path, const Graph& graph) : path_(std::move(path)) {
  uint64_t frame_bytes = 0;
  Strings parts;
  for (const ValueId id : graph.inputs) {
    const Value& input = graph.values[id];
    if (input.contents) continue;
    frame_bytes += input.type.byte_count();
    parts.push_back(input.name + ": " + to_string(input.type));
  }
  require(frame_bytes > 0, "the graph has no input to read from a frame");
  std::error_code error;
  const uint64_t file_bytes = fs::file_size(path_, error);
  require(!error, "cannot read {}: {}", path_, error.message());
  require(file_bytes > 0 && file_bytes % frame_bytes == 0,
          "{} has {} bytes, which is not a whole number of frames of {} bytes ({})", path_, file_bytes,
          frame_bytes, fmt::join(parts, ", "));
  count_ = file_bytes / frame_bytes;
}

void stream(const Case& subject, const FrameFile& frames, uint64_t count, const fs::path& output,
            const RunOptions& options, Sink& sink) {
  const Model& model = subject.model;
  const Graph& graph = model.graph;
  const Oracle oracle(graph, options.check.profile);
  Backend backend(options.backend.value());
  sink.started(backend.info());
  Result result = result_for(subject);
  try {
    count_compile(result, backend.compile(model, limits_for(graph, options)));
  } catch (const BackendFailure& failure) {
    record(result, failure);
    result.evidence = std::make_shared<Evidence>(model);
    return sink.add(std::move(result));
  }

  DataSet frame;
  for (const ValueId id : graph.inputs)
    frame.inputs.push_back(graph.values[id].contents.value_or(Tensor(storage_type(graph.type(id)))));
  std::ifstream in(frames.path(), std::ios::binary);
  std::ofstream out(output, std::ios::binary);
  for (uint64_t index = 0; index < count && out && !options.stopped(); ++index) {
    const auto start = Clock::now();
    if (index % frames.count() == 0) in.seekg(0);
    read_frame(in, graph, frame);
    require(in.good(), "cannot read frame {} of {}", index % frames.count(), frames.path());
    frame.name = fmt::format("frame {}", index);
    result.name = fmt::format("{}#{}", subject.name, index);
    try {
      stored_inputs(frame).write(backend.inputs());
      count_run(result, backend.run());
      judge_frame(result, model, oracle, frame, backend, options.check.profile);
    } catch (const BackendFailure& failure) {
      record(result, failure);
      result.evidence = evidence_of(model, oracle, stored_inputs(frame), {});
      for (const Tensor& tensor : backend.outputs()) std::ranges::fill(tensor.bytes(), std::byte{});
    }
    for (const Tensor& tensor : backend.outputs()) out.write(chars_of(tensor), tensor.type().byte_count());
    if (!out.flush()) break;
    if (result.evidence) result.input_set = frame.name;
    result.seconds = Seconds(Clock::now() - start).count() + result.compile_seconds;
    sink.add(std::exchange(result, result_for(subject)));
  }
  require(out.good(), "cannot write {}: {}", output, std::strerror(errno));
}

}  // namespace opsmith
