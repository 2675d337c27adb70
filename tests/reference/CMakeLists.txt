find_package(Python REQUIRED)
opsmith_tests(reference opsmith_fuzz)
target_compile_definitions(reference_tests PRIVATE PYTHON="${Python_EXECUTABLE}")
