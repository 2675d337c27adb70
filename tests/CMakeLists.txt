find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

# opsmith_tests(NAME libraries...): this folder's *_test.cpp as the program NAME_tests.
function(opsmith_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE ${ARGN} GTest::gmock_main rapidcheck rapidcheck_gtest)
  target_compile_definitions(${name}_tests PRIVATE OPSMITH_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                   OPSMITH_BINARY_DIR="${PROJECT_BINARY_DIR}")
  # Tests spend their time in the libraries, and compile much faster unoptimised. RapidCheck uses std::aligned_storage.
  target_compile_options(${name}_tests PRIVATE -O0 -Wno-deprecated-declarations)
  gtest_discover_tests(${name}_tests DISCOVERY_MODE PRE_TEST PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" ENVIRONMENT_MODIFICATION
                                                                     "XDG_CACHE_HOME=set:${PROJECT_BINARY_DIR}/cache")
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

add_subdirectory(${PROJECT_SOURCE_DIR}/examples ${PROJECT_BINARY_DIR}/examples)
