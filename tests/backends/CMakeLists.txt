opsmith_plugin(faulty)
target_compile_definitions(opsmith_faulty PRIVATE ONNXRUNTIME_PLUGIN="$<TARGET_FILE:opsmith_onnxruntime>")
add_dependencies(opsmith_faulty opsmith_onnxruntime)

opsmith_tests(backends opsmith_backends ONNX::onnx protobuf::libprotobuf)
add_dependencies(backends_tests opsmith_faulty)
