file(GLOB motifs RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS motifs/*.txt)
opsmith_embed(${motifs})

execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir OUTPUT_VARIABLE resources
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_library(LIBFUZZER NAMES clang_rt.fuzzer_no_main clang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}
             HINTS ${resources}/lib/linux ${resources}/lib/${CMAKE_LIBRARY_ARCHITECTURE} REQUIRED)

opsmith_library(fuzz PUBLIC opsmith_splitter PRIVATE nlohmann_json::nlohmann_json ${LIBFUZZER})
set_source_files_properties(support.cpp PROPERTIES COMPILE_DEFINITIONS OPSMITH_VERSION="${PROJECT_VERSION}")
