# The preset `address` instruments the libraries. Without it these only mutate blindly, as a quick check.
add_executable(fuzzer_seeds seeds.cpp)
target_link_libraries(fuzzer_seeds PRIVATE opsmith_report)
add_test(NAME Readers.HaveSeeds COMMAND fuzzer_seeds seeds)
set_tests_properties(Readers.HaveSeeds PROPERTIES FIXTURES_SETUP seeds)

find_library(LIBFUZZER_MAIN NAMES clang_rt.fuzzer clang_rt.fuzzer-${CMAKE_SYSTEM_PROCESSOR} HINTS ${clang_runtimes} REQUIRED)
foreach(reader baseline composite_json npy onnx reply)
  add_executable(${reader}_fuzzer ${reader}_fuzzer.cpp)
  target_link_libraries(${reader}_fuzzer PRIVATE opsmith_baselines ${LIBFUZZER_MAIN})
  add_test(NAME Readers.SurviveFuzzing/${reader}
           COMMAND ${reader}_fuzzer -seed=1 -runs=20000 -timeout=60 -keep_seed=1 -reduce_inputs=0
                   -dict=${CMAKE_CURRENT_SOURCE_DIR}/words.dict seeds/${reader})
  set_tests_properties(Readers.SurviveFuzzing/${reader} PROPERTIES FIXTURES_REQUIRED seeds)
endforeach()
