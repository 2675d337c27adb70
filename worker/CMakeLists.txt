opsmith_library(worker PUBLIC dlpack::dlpack PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

add_executable(opsmith-worker main.cpp)
target_link_libraries(opsmith-worker PRIVATE opsmith_worker Threads::Threads)
target_link_options(opsmith-worker PRIVATE LINKER:--export-dynamic-symbol=__sanitizer_cov_8bit_counters_init)
