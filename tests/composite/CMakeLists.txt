opsmith_tests(composite opsmith_fuzz ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
opsmith_uses_protobuf(files_test.cpp)
