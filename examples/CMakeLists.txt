opsmith_tests(examples opsmith::opsmith)
add_subdirectory(plugin)
