opsmith_tests(examples opsmith::opsmith)
add_subdirectory(plugin)

# The tests build project/ against an installation. This is for the linter.
add_library(check_relu OBJECT EXCLUDE_FROM_ALL project/check_relu.cpp)
target_link_libraries(check_relu PRIVATE opsmith::opsmith)
target_compile_definitions(check_relu PRIVATE RELU_PLUGIN="")
