opsmith_library(api PRIVATE opsmith_report)
target_include_directories(opsmith_api PUBLIC ${PROJECT_SOURCE_DIR}/include)
# Users get the public header alone, which needs no more than C++20.
set_target_properties(opsmith_api PROPERTIES INTERFACE_INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/include
                                             INTERFACE_COMPILE_FEATURES cxx_std_20)
add_library(opsmith::opsmith ALIAS opsmith_api)
