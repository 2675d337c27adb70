#pragma once

#include <filesystem>

#include "graph/tensor.h"

namespace opsmith {

/// A NumPy array file, in either element order and byte order. NumPy saves the types that it lacks, such as
/// bfloat16, as raw bytes; those are taken to be of type `expected`.
Tensor read_npy(const std::filesystem::path& path, DType expected);

}  // namespace opsmith
