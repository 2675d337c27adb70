opsmith_tests(cli opsmith_cli nlohmann_json::nlohmann_json)
add_dependencies(cli_tests opsmith opsmith_api opsmith_faulty)
target_compile_definitions(cli_tests PRIVATE OPSMITH_PROGRAM="$<TARGET_FILE:opsmith>" CMAKE_PROGRAM="${CMAKE_COMMAND}"
                                             FAULTY_BACKEND="plugin:lib=$<TARGET_FILE:opsmith_faulty>")
