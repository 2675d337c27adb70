# One shared library, which shows its users the public headers alone. Those need no more than C++20.
add_library(opsmith_api SHARED cases.cpp opsmith.cpp)
target_include_directories(opsmith_api PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_features(opsmith_api INTERFACE cxx_std_20)
target_link_libraries(opsmith_api PRIVATE opsmith_report)
target_link_options(opsmith_api PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(opsmith_api PROPERTIES OUTPUT_NAME opsmith SOVERSION ${PROJECT_VERSION_MAJOR}
                                             COMPILE_WARNING_AS_ERROR ${PROJECT_IS_TOP_LEVEL})
add_library(opsmith::opsmith ALIAS opsmith_api)
