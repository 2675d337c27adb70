opsmith_tests(ops opsmith_fuzz ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
