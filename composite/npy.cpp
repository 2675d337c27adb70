#include "composite/npy.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>

#include "composite/model.h"
#include "composite/reading.h"

namespace opsmith {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t max_header_bytes = 1 << 16;

std::string read_header(std::istream& file) {
  std::array<char, 8> start{};
  require(file.read(start.data(), start.size()) && std::string_view(start).starts_with("\x93NUMPY"),
          "not a .npy file");
  const int version = static_cast<unsigned char>(start[6]);
  require(version >= 1 && version <= 3, "version {} of the .npy format is unknown", version);
  uint32_t length = 0;
  file.read(reinterpret_cast<char*>(&length), version == 1 ? 2 : 4);
  require(length <= max_header_bytes, "its header is past the limit of {} bytes", max_header_bytes);
  std::string header(length, '\0');
  require(file.read(header.data(), length).good(), "the file is truncated");
  std::erase(header, ' ');
  std::ranges::replace(header, '"', '\'');
  return header;
}

/// The header is a Python dictionary. This is the text from after `start` up to `end`.
std::string_view field(std::string_view header, std::string_view start, char end) {
  const size_t found = header.find(start);
  require(found != std::string_view::npos, "its header lacks {}", start);
  header.remove_prefix(found + start.size());
  return header.substr(0, header.find(end));
}

/// From a type string without its byte order, such as `f4`.
DType npy_dtype(std::string_view code, DType expected) {
  constexpr std::string_view kinds = "biufc";  // In the order of Kind.
  const auto is_coded = [&](char kind, DType dtype) {
    return code == fmt::format("{}{}", kind, info(dtype).bits / 8);
  };
  if (is_coded('V', expected) || (code == "f1" && expected == DType::float8e5m2)) return expected;
  for (const DTypeInfo& type : all_dtypes()) {
    const bool is_in_numpy =
        type.bits >= (type.kind == Kind::floating ? 16 : 8) && type.dtype != DType::bfloat16;
    if (is_in_numpy && is_coded(kinds[std::to_underlying(type.kind)], type.dtype)) return type.dtype;
  }
  fail("opsmith does not read arrays of type '{}'", code);
}

void swap_bytes(const Tensor& tensor) {
  const int width = info(storage_type(tensor.type()).dtype).bits / 8;
  const std::span<std::byte> bytes = tensor.bytes();
  for (size_t at = 0; at < bytes.size(); at += width) std::ranges::reverse(bytes.subspan(at, width));
}

Tensor from_column_major(const Tensor& stored) {
  const int width = info(stored.dtype()).bits / 8;
  const Shape& shape = stored.shape();
  const Ints strides = strides_of(shape);
  Tensor tensor(stored.type());
  std::byte* const target = tensor.bytes().data();
  const std::byte* const source = stored.bytes().data();
  for (int64_t from = 0, size = stored.size(); from < size; ++from) {
    int64_t to = 0;
    int64_t rest = from;
    for (size_t axis = 0; axis < shape.size(); rest /= shape[axis++])
      to += rest % shape[axis] * strides[axis];
    std::memcpy(target + (to * width), source + (from * width), width);
  }
  return tensor;
}

Tensor read_named(const fs::path& folder, const std::string& name, const TensorType& expected) {
  // Not operator/, which would let a name such as "/layer/y" leave the folder.
  const fs::path path = fmt::format("{}/{}.npy", folder.string(), name);
  return within(path.string(), [&] {
    require(!std::ranges::contains(fs::path(name), ".."), "the tensor's name leads out of the folder");
    const Tensor tensor = read_npy(path, expected.dtype);
    // numpy.ascontiguousarray turns a scalar into a list of one.
    const bool is_scalar = expected.shape.empty() && tensor.shape() == Shape{1};
    return is_scalar ? tensor.viewed_as({tensor.dtype(), {}}) : tensor;
  });
}

}  // namespace

Tensor read_npy(const fs::path& path, DType expected) {
  std::error_code error;
  const auto file_size = static_cast<int64_t>(fs::file_size(path, error));
  if (error) fail("cannot be read: {}", error.message());
  std::ifstream file(path, std::ios::binary);
  const std::string header = read_header(file);
  const std::string_view code = field(header, "'descr':'", '\'');
  require(!code.empty(), "its header has no type");
  const TensorType type{npy_dtype(code.substr(1), expected),
                        parse_shape(fmt::format("({})", field(header, "'shape':(", ')')))};

  require(type.byte_count() <= file_size - file.tellg(), "the file is truncated: it is too short for {}",
          to_string(type));
  const Tensor tensor(type);
  require(file.read(reinterpret_cast<char*>(tensor.bytes().data()), type.byte_count()).good(),
          "cannot be read");
  if (code.front() == '>') swap_bytes(tensor);
  return field(header, "'fortran_order':", ',').starts_with("True") ? from_column_major(tensor) : tensor;
}

DataSet read_npy_data_set(const Graph& graph, const fs::path& folder) {
  DataSet data{.name = folder.string()};
  for (const ValueId id : graph.inputs) {
    const Value& input = graph.values[id];
    const Tensor& tensor = data.inputs.emplace_back(read_named(folder / "inputs", input.name, input.type));
    require(tensor.type() == input.type, "{}/inputs/{}.npy is {}, but the graph takes {}", data.name,
            input.name, to_string(tensor.type()), to_string(input.type));
    require(!input.contents || tensor == *input.contents,
            "{}/inputs/{}.npy differs from the contents that the graph fixes, such as the zeros that a sum "
            "starts from",
            data.name, input.name);
  }
  for (const Output& output : graph.outputs)
    data.outputs.push_back(read_named(folder / "outputs", output.name, graph.type(output.value)));
  return data;
}

}  // namespace opsmith
