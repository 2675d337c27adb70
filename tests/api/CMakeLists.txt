opsmith_tests(api opsmith::opsmith)
add_dependencies(api_tests opsmith_faulty)
target_compile_definitions(api_tests PRIVATE FAULTY_BACKEND="plugin:lib=$<TARGET_FILE:opsmith_faulty>")
# The public header promises to need no more.
set_target_properties(api_tests PROPERTIES CXX_STANDARD 20)
