add_executable(bench_sharpness sharpness.cpp)
target_link_libraries(bench_sharpness PRIVATE opsmith_planting opsmith_fuzz)

add_executable(bench_planted_layer planted_layer.cpp)
target_link_libraries(bench_planted_layer PRIVATE opsmith_planting)

foreach(name generation operators)
  add_executable(bench_${name} ${name}.cpp)
  target_link_libraries(bench_${name} PRIVATE opsmith_fuzz)
endforeach()

opsmith_plugin(slowed)
target_compile_definitions(opsmith_slowed PRIVATE ONNXRUNTIME_PLUGIN="$<TARGET_FILE:opsmith_onnxruntime>")
add_dependencies(opsmith_slowed opsmith)
