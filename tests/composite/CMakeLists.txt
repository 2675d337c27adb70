opsmith_tests(composite opsmith_fuzz ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
