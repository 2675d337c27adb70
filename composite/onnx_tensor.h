#pragma once

#include <filesystem>

#include "graph/tensor.h"

namespace onnx {
class TensorProto;
}  // namespace onnx

namespace opsmith {

/// Protocol Buffers' own limit.
constexpr uintmax_t max_onnx_bytes = INT32_MAX;

/// Throws NoReference for a type that opsmith lacks.
DType onnx_dtype(int64_t code);

/// From any of ONNX's encodings. External data must lie inside `folder`.
Tensor read_onnx_tensor(const onnx::TensorProto& proto, const std::filesystem::path& folder);
Tensor read_onnx_tensor(const std::filesystem::path& file);

/// In its `storage_type`.
void write_onnx_tensor(const Tensor& tensor, onnx::TensorProto& proto);

}  // namespace opsmith
