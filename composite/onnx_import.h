#pragma once

#include "composite/model.h"

namespace opsmith {

/// Reads an ONNX file, with the `test_data_set_*` folders that belong to it.
Model import_onnx(const std::filesystem::path& file, const std::vector<std::filesystem::path>& data_folders,
                  const ReadOptions& options);

}  // namespace opsmith
