opsmith_tests(ci opsmith_runner nlohmann_json::nlohmann_json)
add_dependencies(ci_tests opsmith opsmith_faulty)
target_compile_definitions(ci_tests PRIVATE OPSMITH_PROGRAM="$<TARGET_FILE:opsmith>"
                                            FAULTY_BACKEND="plugin:lib=$<TARGET_FILE:opsmith_faulty>")
