file(GLOB motifs RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS motifs/*.txt)
opsmith_embed(${motifs})

find_library(LIBFUZZER NAMES clang_rt.fuzzer_no_main clang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}
             HINTS ${clang_runtimes} REQUIRED)

opsmith_library(fuzz PUBLIC opsmith_splitter PRIVATE nlohmann_json::nlohmann_json ${LIBFUZZER})
set_source_files_properties(support.cpp PROPERTIES COMPILE_DEFINITIONS OPSMITH_VERSION="${PROJECT_VERSION}")
