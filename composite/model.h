#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "graph/graph.h"

namespace opsmith {

/// Stored tensors for a graph, in the order of Graph::inputs and Graph::outputs.
struct DataSet {
  std::string name;
  std::vector<Tensor> inputs;
  std::vector<Tensor> outputs;  ///< As found, whatever their type; empty if none were stored.
};

/// A graph together with what its file held beside it.
struct Model {
  Graph graph;
  /// The user's own ONNX bytes, so that a backend sees the file and not our rewriting of it.
  std::shared_ptr<const std::string> onnx;
  /// Where those bytes' external data lies.
  std::filesystem::path folder;
  std::vector<DataSet> data_sets;
  /// Stored data sets that need other shapes than the first, and so another graph.
  std::vector<std::string> skipped_data_sets;
};

struct ReadOptions {
  /// An ONNX model's symbolic extents, where it has no stored inputs. One without a name is `input:axis`.
  std::map<std::string, int64_t> dims;
};

/// The cases under some paths, sorted and each once: composite JSON (`.info`, `.json`), `.onnx` files, and
/// ONNX test folders (one case each). Folders are searched recursively. Throws InvalidInput for a missing
/// path.
std::vector<std::filesystem::path> find_models(const std::vector<std::filesystem::path>& paths);

/// Reads one of those. Throws InvalidInput naming the file, the place and the cause, or NoReference for a
/// graph that opsmith cannot evaluate.
Model read_model(const std::filesystem::path& path, const ReadOptions& options = {});

/// The same for the text of a composite file. The graph is called `name` unless the text says otherwise.
Graph parse_composite_json(std::string_view text, std::string name = {});

/// Graphs in ONNX's text syntax, one after another. Throws InvalidInput.
std::vector<Graph> parse_onnx_text(const std::string& text, int opset);

/// `folder/inputs/<tensor>.npy` and `folder/outputs/<tensor>.npy`.
DataSet read_npy_data_set(const Graph& graph, const std::filesystem::path& folder);

/// A serialised ONNX model with the graph's inputs and outputs in order, each in its `storage_type`, and
/// then the `exposed` values as further outputs.
std::string to_onnx(const Model& model, const std::vector<ValueId>& exposed = {});

/// Why ONNX's own checker, with strict shape inference, refuses the graph; nothing if it does not.
std::optional<std::string> onnx_objection(const Graph& graph);

/// Composite JSON that `read_model` reads back as the same graph.
std::string to_composite_json(const Graph& graph);

/// Writes `input_N.pb` and `output_N.pb` into `folder`, as in an ONNX test folder.
void write_onnx_data_set(const Graph& graph, const DataSet& data, const std::filesystem::path& folder);

}  // namespace opsmith
