opsmith_tests(compilers opsmith_cli nlohmann_json::nlohmann_json)
add_dependencies(compilers_tests opsmith opsmith_faulty relu)
target_compile_definitions(compilers_tests PRIVATE OPSMITH_PROGRAM="$<TARGET_FILE:opsmith>"
                                                   FAULTY_BACKEND="plugin:lib=$<TARGET_FILE:opsmith_faulty>")
