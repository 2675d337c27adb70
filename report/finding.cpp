#include "report/finding.h"

#include <nlohmann/json.hpp>

#include "graph/errors.h"
#include "report/folder.h"
#include "report/json.h"
#include "report/listing.h"
#include "report/text.h"
#include "report/views.h"
#include "runner/evidence.h"
#include "worker/places.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view repro_script =
#include "report/repro.py.inc"
    ;

int64_t bytes_in(const std::vector<Tensor>& tensors) {
  int64_t bytes = 0;
  for (const Tensor& tensor : tensors) bytes += tensor.type().byte_count();
  return bytes;
}

/// Constants stand in both of the graph's files, and inputs in both the test data and the reproducer's.
int64_t bytes_on_disk(const Evidence& evidence) {
  const Graph& graph = evidence.model.graph;
  // Of each output, an example and both bounds.
  int64_t bytes = evidence.data ? (3 * graph.boundary_bytes()) - bytes_in(evidence.data->inputs) : 0;
  for (const Value& value : graph.values) bytes += value.contents ? 4 * value.type.byte_count() : 0;
  return bytes;
}

bool numpy_lacks(DType dtype) { return dtype >= DType::bfloat16; }

/// What each code of a type of 16 bits or fewer stands for.
Tensor code_table(DType dtype) {
  const int bits = info(dtype).bits;
  Tensor table({DType::float64, {int64_t{1} << bits}});
  const Tensor code({DType::uint16, {1}});
  const Tensor decoded = code.viewed_as({dtype, {16 / bits}});
  for (int64_t index = 0; index < table.size(); ++index) {
    code.set_integer(0, index);
    table.set_real(index, decoded.real(0));
  }
  return table;
}

Json tensor_fields(const std::string& name, const TensorType& logical) {
  const TensorType type = storage_type(logical);
  return {{"name", name},
          {"dtype", info(type.dtype).name},
          {"onnx_type", std::to_underlying(type.dtype)},
          {"bits", info(type.dtype).bits},
          {"shape", type.shape},
          {"bytes", type.byte_count()}};
}

/// Copies what the reproducer needs to drive a compiler in Python, and gives the file that holds the model.
std::string write_adapter(const fs::path& folder, const Model& model, const BackendSpec& backend,
                          const RunInfo& run) {
  fs::create_directory(folder / "adapters");
  for (const std::string& module : {std::string("__init__"), backend.name}) {
    const fs::path file = fs::path("adapters") / (module + ".py");
    fs::copy_file(worker::locate("lib/opsmith" / file), folder / file);
  }
  const Format& format = format_named(run.backend_format);
  write_file(folder / format.file, write_self_contained(format, model));
  return std::string(format.file);
}

/// The script is always the same, and reads what it needs from repro.json, so no name ever becomes code.
void write_repro(const fs::path& folder, const Evidence& evidence, const BackendSpec& backend,
                 const RunInfo& run) {
  const Graph& graph = evidence.model.graph;
  const auto store = [&](const char* kind, size_t position, const Tensor& tensor) {
    const std::string name = fmt::format("{}_{}.bin", kind, position);
    fs::create_directory(folder / "repro_data");
    write_file(folder / "repro_data" / name,
               {reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()});
    return name;
  };
  Json inputs = Json::array();
  for (size_t position = 0; position < graph.inputs.size(); ++position) {
    const Value& input = graph.values[graph.inputs[position]];
    Json& fields = inputs.emplace_back(tensor_fields(input.name, input.type));
    fields["data"] = store("input", position, evidence.data->inputs[position]);
  }
  const std::vector<Tensor> low = allowed_outputs(evidence, Pick::low, run.options.check.profile);
  const std::vector<Tensor> high = allowed_outputs(evidence, Pick::high, run.options.check.profile);
  Json outputs = Json::array();
  for (size_t position = 0; position < graph.outputs.size(); ++position) {
    const TensorType& type = graph.type(graph.outputs[position].value);
    Json& fields = outputs.emplace_back(tensor_fields(graph.outputs[position].name, type));
    fields["low"] = store("low", position, low[position]);
    fields["high"] = store("high", position, high[position]);
    if (numpy_lacks(type.dtype)) fields["codes"] = store("codes", position, code_table(type.dtype));
  }
  const std::string file = kind_named(backend.name).is_python()
                               ? write_adapter(folder, evidence.model, backend, run)
                               : "model.onnx";
  write_file(folder / "repro.json",
             document({{"version", run.backend_version},
                       {"backend", backend.name},
                       {"options", backend.plugin_options()},
                       {"model", file},
                       {"timeout_seconds", 2 * limits_for(graph, run.options).timeout.count()},
                       {"inputs", inputs},
                       {"outputs", outputs}}));
  write_file(folder / "repro.py", repro_script);
}

/// Gives the paragraph that tells a reader how to use what was written.
std::string write_evidence(const fs::path& folder, const Evidence& evidence, const RunInfo& run) {
  const Model& model = evidence.model;
  try {
    write_file(folder / "model.onnx", write_self_contained(format_named("onnx"), model));
    write_file(folder / "graph.json", to_composite_json(model.graph));
    if (evidence.control) write_file(folder / "control.json", to_composite_json(*evidence.control));
  } catch (const NoReference& error) {
    return "The graph could not be saved:\n\n" + indented(error.what(), "    ");
  }
  if (!evidence.data) return "`model.onnx` is the graph. Its inputs were too large to keep.";
  DataSet right = *evidence.data;
  try {
    right.outputs = allowed_outputs(evidence, Pick::example, run.options.check.profile);
  } catch (const std::exception& error) {
    return "`model.onnx` is the graph. Its right outputs could not be worked out:\n\n" +
           indented(error.what(), "    ");
  }
  write_onnx_data_set(model.graph, right, folder / "test_data_set_0");
  std::string files = "`model.onnx` is the graph, and `test_data_set_0/` holds its inputs and right outputs.";
  const std::optional<BackendSpec>& backend = run.options.backend;
  if (!backend || backend->name == "plugin") return files;
  write_repro(folder, evidence, *backend, run);
  return fmt::format(
      "{} This needs only {} and `numpy`, and exits non-zero while the fault is there:\n\n    python "
      "repro.py",
      files, backend->name == "onnxruntime" ? "`onnxruntime`" : "the compiler");
}

std::string_view symptom(Verdict verdict) {
  if (verdict == Verdict::wrong) return "Wrong result";
  if (verdict == Verdict::crash) return "Crash";
  return verdict == Verdict::timeout ? "Hang" : "Error on a valid graph";
}

/// Whatever a graph or a compiler wrote goes in a code block.
std::string report_markdown(const Group& finding, const Evidence* evidence, const std::string& usage,
                            const RunInfo& run) {
  const Result& example = finding.example;
  const auto block = [](const std::string& text) { return indented(text, "    "); };
  std::string facts = fmt::format("graph:   {}\nbackend: {}\nprofile: {}", example.description, run.subject(),
                                  run.options.check.profile.name);
  if (example.is_reduced) facts += "\nwhen:    " + conditions_text(finding.cause);
  std::set<std::string> others;
  for (const Cause& variant : finding.variants) others.insert(fmt::to_string(fmt::join(variant.ops, "+")));
  others.erase(fmt::to_string(fmt::join(example.ops, "+")));
  if (!others.empty()) facts += fmt::format("\nalso in: {}", fmt::join(others, ", "));
  const std::string graph = example.is_reduced && evidence != nullptr
                                ? "## The graph\n\n" + block(graph_listing(evidence->model.graph)) + "\n\n"
                                : "";
  return fmt::format(
      "# {}: {}\n\n{}\n\n{}## What happens\n\n{}\n\n## To reproduce\n\n{}\n\nWith opsmith, from the case "
      "that showed it:\n\n{}\n",
      symptom(example.verdict), fmt::join(example.ops, ", "), block(facts), graph, block(example.reason),
      usage, block(example.replay));
}

}  // namespace

int64_t write_finding(const fs::path& folder, const Group& finding, const Evidence* evidence,
                      const RunInfo& run, int64_t room) {
  const int64_t bytes = evidence != nullptr ? bytes_on_disk(*evidence) : 0;
  const bool is_kept = evidence != nullptr && bytes <= room;
  const std::string usage =
      is_kept ? write_evidence(folder, *evidence, run) : "The graph and its tensors were too large to keep.";
  write_file(folder / "report.md", report_markdown(finding, evidence, usage, run));
  write_file(folder / "finding.json", finding_json(finding, run));
  return is_kept ? bytes : 0;
}

}  // namespace opsmith
