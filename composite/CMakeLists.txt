opsmith_library(composite PUBLIC opsmith_ops PRIVATE nlohmann_json::nlohmann_json ONNX::onnx ONNX::onnx_proto
                                                     protobuf::libprotobuf)
