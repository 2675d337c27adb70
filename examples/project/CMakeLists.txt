# A project of your own. It takes an installed opsmith, or with -DOPSMITH_URL=... builds it from git.
cmake_minimum_required(VERSION 4.4)
project(uses_opsmith LANGUAGES C CXX)
# It has no modules, and GCC's scan for them fails in a path with an accent.
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(OPSMITH_URL)
  include(FetchContent)
  FetchContent_Declare(opsmith GIT_REPOSITORY ${OPSMITH_URL} GIT_TAG HEAD)
  FetchContent_MakeAvailable(opsmith)
else()
  find_package(opsmith REQUIRED)
endif()

add_library(relu MODULE ../plugin/relu_plugin.c)
target_link_libraries(relu PRIVATE opsmith::plugin)

add_executable(check_relu check_relu.cpp)
target_link_libraries(check_relu PRIVATE opsmith::opsmith)
target_compile_definitions(check_relu PRIVATE RELU_PLUGIN="$<TARGET_FILE:relu>")
add_dependencies(check_relu relu)
