enable_language(C)
add_library(relu MODULE relu_plugin.c)
target_include_directories(relu PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(relu PRIVATE dlpack::dlpack)
