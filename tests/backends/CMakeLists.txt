opsmith_plugin(faulty)
target_compile_definitions(opsmith_faulty PRIVATE ONNXRUNTIME_PLUGIN="$<TARGET_FILE:opsmith_onnxruntime>")
add_dependencies(opsmith_faulty opsmith_onnxruntime)

# With the edge counters that only Clang adds. Unoptimised, each of its conditions stays an edge.
set(guarded ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libopsmith_guarded.so)
add_custom_command(OUTPUT ${guarded} DEPENDS guarded_plugin.cpp ${PROJECT_SOURCE_DIR}/include/opsmith/plugin.h VERBATIM
                   COMMAND ${CLANG} -std=c++23 -shared -fPIC -fsanitize-coverage=inline-8bit-counters -fno-sanitize-link-runtime
                           -I${PROJECT_SOURCE_DIR}/include "-DONNXRUNTIME_PLUGIN=\"$<TARGET_FILE:opsmith_onnxruntime>\""
                           ${CMAKE_CURRENT_SOURCE_DIR}/guarded_plugin.cpp -o ${guarded})
add_custom_target(opsmith_guarded ALL DEPENDS ${guarded})

opsmith_tests(backends opsmith_backends ONNX::onnx protobuf::libprotobuf)
add_dependencies(backends_tests opsmith_faulty opsmith_guarded)
target_compile_definitions(backends_tests PRIVATE GUARDED_BACKEND="plugin:lib=${guarded}")
opsmith_uses_protobuf(supervisor_test.cpp)
