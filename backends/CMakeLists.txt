opsmith_library(backends PUBLIC opsmith_composite opsmith_worker)

# The runtime is loaded when a worker starts, so only its header and its folder are needed here.
find_package(onnxruntime REQUIRED GLOBAL)
opsmith_plugin(onnxruntime fmt::fmt $<COMPILE_ONLY:onnxruntime::onnxruntime>)
set_target_properties(opsmith_onnxruntime PROPERTIES BUILD_RPATH $<TARGET_FILE_DIR:onnxruntime::onnxruntime>)

add_dependencies(opsmith_backends opsmith-worker opsmith_onnxruntime opsmith_python)

file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/python python/*.py python/*.sh)
foreach(script ${scripts})
  configure_file(python/${script} ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/opsmith/${script} COPYONLY)
endforeach()
