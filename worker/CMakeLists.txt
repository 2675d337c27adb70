opsmith_library(worker PUBLIC opsmith::plugin Threads::Threads PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

add_executable(opsmith-worker main.cpp)
target_link_libraries(opsmith-worker PRIVATE opsmith_worker)
target_link_options(opsmith-worker PRIVATE LINKER:--export-dynamic-symbol=__sanitizer_cov_8bit_counters_init)

# With a C++ library of its own, since Python and the compiler under test may bring another.
opsmith_plugin(python opsmith_worker)
target_link_options(opsmith_python PRIVATE -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
