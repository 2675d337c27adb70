# Only the reader's own sources are compiled again, with coverage. They take the place of the library's.
set(reader ${PROJECT_SOURCE_DIR}/composite)
add_executable(composite_json_fuzzer composite_json_fuzzer.cpp ${reader}/json_reader.cpp ${reader}/json_values.cpp
                                     ${reader}/dialect.cpp)
target_link_libraries(composite_json_fuzzer PRIVATE opsmith_composite nlohmann_json::nlohmann_json)
target_compile_options(composite_json_fuzzer PRIVATE -O1 -fsanitize=fuzzer)
target_link_options(composite_json_fuzzer PRIVATE -fsanitize=fuzzer)

# libFuzzer adds to the first folder that it is given, so the corpus is named file by file.
file(GLOB_RECURSE seeds ${PROJECT_SOURCE_DIR}/corpus/*.json)
list(JOIN seeds "," seeds)
file(CONFIGURE OUTPUT seeds.txt CONTENT "@seeds@" @ONLY)
add_test(NAME CompositeJson.SurvivesFuzzing
         COMMAND composite_json_fuzzer -seed=1 -runs=50000 -timeout=60 -seed_inputs=@seeds.txt
                 -dict=${CMAKE_CURRENT_SOURCE_DIR}/composite_json.dict)
