opsmith_embed(profiles/portable.json profiles/strict.json profiles/fast-math.json)
opsmith_library(numerics PUBLIC opsmith_graph
                PRIVATE hwy::hwy sleef::sleef nlohmann_json::nlohmann_json ${OpenBLAS_LIBRARIES})
target_include_directories(opsmith_numerics SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS})

# See simd/sleef.h.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  foreach(lanes 4 8)
    add_library(opsmith_sleef${lanes} OBJECT simd/sleef.cpp)
    target_include_directories(opsmith_sleef${lanes} PRIVATE ${PROJECT_SOURCE_DIR})
    target_compile_definitions(opsmith_sleef${lanes} PRIVATE OPSMITH_LANES=${lanes})
    target_link_libraries(opsmith_sleef${lanes} PRIVATE sleef::sleef)
    target_sources(opsmith_numerics PRIVATE $<TARGET_OBJECTS:opsmith_sleef${lanes}>)
  endforeach()
  target_compile_options(opsmith_sleef4 PRIVATE -mavx2 -mfma)
  target_compile_options(opsmith_sleef8 PRIVATE -mavx512f)
endif()
