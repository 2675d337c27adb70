#include "composite/onnx_tensor.h"

#include <onnx/checker.h>
#include <onnx/onnx_pb.h>

#include <charconv>
#include <cstring>
#include <fstream>

#include "composite/model.h"
#include "composite/reading.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

/// A typed field holds an element to an entry, in its low bits; four-bit elements stand two to an entry.
template <class Entry>
Tensor from_entries(const google::protobuf::RepeatedField<Entry>& entries, const TensorType& type) {
  const int64_t width = std::max(info(type.dtype).bits / 8, 1);
  require(entries.size() * width == type.byte_count(), "{} values do not fill {}", entries.size(),
          to_string(type));
  Tensor tensor(type);
  std::byte* next = tensor.bytes().data();
  for (const Entry& entry : entries) {
    std::memcpy(next, &entry, width);
    next += width;
  }
  return tensor;
}

Tensor from_external_file(const onnx::TensorProto& proto, const TensorType& type, const fs::path& folder) {
  std::string location;
  int64_t offset = 0;
  int64_t length = type.byte_count();
  for (const auto& entry : proto.external_data()) {
    const std::string& text = entry.value();
    if (entry.key() == "location") location = text;
    if (entry.key() != "offset" && entry.key() != "length") continue;
    int64_t& number = entry.key() == "offset" ? offset : length;
    const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
    require(parsed.ec == std::errc{} && number >= 0, "its external {} '{}' is no count", entry.key(), text);
  }
  require(length == type.byte_count(), "{} external bytes do not fill {}", length, to_string(type));

  fs::path path;
  try {
    path = onnx::checker::resolve_external_data_location(fs::absolute(folder / "."), location, proto.name());
  } catch (const std::exception& error) {
    fail("its external data '{}' must be a regular file inside the model's folder: {}", location,
         error.what());
  }
  const auto size = static_cast<int64_t>(fs::file_size(path));
  require(length <= size - offset, "its external data '{}' is truncated", location);
  Tensor tensor(type);
  std::ifstream file(path, std::ios::binary);
  require(file.seekg(offset).read(reinterpret_cast<char*>(tensor.bytes().data()), length).good(),
          "its external data '{}' cannot be read", location);
  return tensor;
}

void write_tensor_files(const std::vector<Tensor>& tensors, std::string_view role, const fs::path& folder) {
  for (size_t i = 0; i < tensors.size(); ++i) {
    onnx::TensorProto proto;
    write_onnx_tensor(tensors[i], proto);
    const fs::path path = folder / fmt::format("{}_{}.pb", role, i);
    std::ofstream file(path, std::ios::binary);
    if (!proto.SerializeToOstream(&file) || !file.flush())
      fail<std::runtime_error>("cannot write {}", path.string());
  }
}

}  // namespace

DType onnx_dtype(int64_t code) {
  const std::optional<DType> dtype = dtype_from_onnx(code);
  if (dtype && dtype != DType::complex64) return *dtype;
  require(code > 0, "it has no element type");
  const auto type = static_cast<int>(code);
  fail<NoReference>("opsmith does not evaluate ONNX's type {}", onnx::TensorProto::DataType_IsValid(type)
                                                                    ? onnx::TensorProto::DataType_Name(type)
                                                                    : std::to_string(type));
}

Tensor read_onnx_tensor(const onnx::TensorProto& proto, const fs::path& folder) {
  const TensorType type{onnx_dtype(proto.data_type()), {proto.dims().begin(), proto.dims().end()}};
  validate(type.shape);
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) return from_external_file(proto, type, folder);
  if (proto.has_raw_data()) {
    const std::string& bytes = proto.raw_data();
    require(std::ssize(bytes) == type.byte_count(), "{} bytes do not fill {}", bytes.size(), to_string(type));
    Tensor tensor(type);
    std::memcpy(tensor.bytes().data(), bytes.data(), bytes.size());
    return tensor;
  }
  switch (type.dtype) {
    case DType::float32:
      return from_entries(proto.float_data(), type);
    case DType::float64:
      return from_entries(proto.double_data(), type);
    case DType::int64:
      return from_entries(proto.int64_data(), type);
    case DType::uint32:
    case DType::uint64:
      return from_entries(proto.uint64_data(), type);
    default:
      return from_entries(proto.int32_data(), type);
  }
}

Tensor read_onnx_tensor(const fs::path& file) {
  onnx::TensorProto proto;
  require(proto.ParseFromString(file_contents(file, max_onnx_bytes)), "not an ONNX tensor, or truncated");
  return read_onnx_tensor(proto, file.parent_path());
}

void write_onnx_tensor(const Tensor& tensor, onnx::TensorProto& proto) {
  const TensorType type = storage_type(tensor.type());
  proto.set_data_type(std::to_underlying(type.dtype));
  proto.mutable_dims()->Assign(type.shape.begin(), type.shape.end());
  proto.set_raw_data(
      std::string_view(reinterpret_cast<const char*>(tensor.bytes().data()), tensor.bytes().size()));
}

// Tensors have no names, so that readers take them by position.
void write_onnx_data_set(const Graph& graph, const DataSet& data, const fs::path& folder) {
  require(data.inputs.size() == graph.inputs.size(), "the graph has {} inputs, and the data set {}",
          graph.inputs.size(), data.inputs.size());
  fs::create_directories(folder);
  write_tensor_files(data.inputs, "input", folder);
  write_tensor_files(data.outputs, "output", folder);
}

}  // namespace opsmith
