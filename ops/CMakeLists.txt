# Each families/NAME.cpp defines opsmith::families::NAME(), so a new file needs no other to change.
file(GLOB families CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/families families/*.cpp)
list(TRANSFORM families REPLACE "(.*)\\.cpp" "OPSMITH_FAMILY(\\1)")
list(JOIN families "\n" families)
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/ops/families.inc CONTENT "${families}\n")

opsmith_library(ops PUBLIC opsmith_numerics PRIVATE ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
opsmith_uses_protobuf(signature.cpp)
