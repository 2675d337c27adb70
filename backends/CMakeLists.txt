opsmith_library(backends PUBLIC opsmith_composite opsmith_worker)
target_compile_definitions(opsmith_backends PRIVATE OPSMITH_HOME="${PROJECT_BINARY_DIR}")

# The runtime is loaded when a worker starts, so only its header and its folder are needed here.
find_package(onnxruntime REQUIRED)
opsmith_plugin(onnxruntime fmt::fmt $<COMPILE_ONLY:onnxruntime::onnxruntime>)
set_target_properties(opsmith_onnxruntime PROPERTIES BUILD_RPATH $<TARGET_FILE_DIR:onnxruntime::onnxruntime>)

add_dependencies(opsmith_backends opsmith-worker opsmith_onnxruntime)
