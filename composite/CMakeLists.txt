opsmith_library(composite PUBLIC opsmith_ops PRIVATE nlohmann_json::nlohmann_json ONNX::onnx ONNX::onnx_proto
                                                     protobuf::libprotobuf)
opsmith_uses_protobuf(onnx_export.cpp onnx_import.cpp onnx_tensor.cpp)
