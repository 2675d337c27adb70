cmake_minimum_required(VERSION 4.4)
project(opsmith VERSION 0.1.0 LANGUAGES CXX)

option(OPSMITH_TESTS "Build the tests, fuzz targets and benchmarks" ${PROJECT_IS_TOP_LEVEL})

option(OPSMITH_WORKER_ONLY "Build only the worker and the example plug-in, as for another kind of machine" OFF)

set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

add_compile_options(-Wall -Wextra -Wno-missing-field-initializers $<IF:$<CXX_COMPILER_ID:GNU>,-Wshadow=local,-Wshadow>)
# Contraction would change the roundings that interval bounds count. The others let GCC vectorise and inline.
add_compile_options(-ffp-contract=off -fno-trapping-math -fno-semantic-interposition)

include(cmake/library.cmake)

# These are headers alone, so the host's copies serve any target.
find_package(dlpack REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Threads REQUIRED)

add_library(opsmith_plugin_header INTERFACE)
target_include_directories(opsmith_plugin_header INTERFACE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(opsmith_plugin_header INTERFACE dlpack::dlpack)
add_library(opsmith::plugin ALIAS opsmith_plugin_header)

if(OPSMITH_WORKER_ONLY)
  add_subdirectory(worker)
  add_subdirectory(examples/plugin)
  return()
endif()

# Only the worker, above, is meant for the older compilers that boards come with.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "opsmith needs GCC 16, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}")
endif()

# For libFuzzer, which GCC neither has nor instruments code for.
find_program(CLANG clang++ REQUIRED)
execute_process(COMMAND ${CLANG} -print-resource-dir OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE)
set(clang_runtimes ${resources}/lib/linux ${resources}/lib/${CMAKE_LIBRARY_ARCHITECTURE})

find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(inja REQUIRED)
find_package(ONNX REQUIRED)
find_package(OpenBLAS REQUIRED)
find_package(pugixml REQUIRED)
find_package(sleef REQUIRED)
find_package(spdlog REQUIRED)

# A folder depends only on those before it.
foreach(folder graph numerics ops composite oracle worker backends runner triage splitter fuzz baselines report cli api)
  add_subdirectory(${folder})
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()

if(OPSMITH_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
