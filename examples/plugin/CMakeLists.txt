enable_language(C)
add_library(relu MODULE relu_plugin.c)
target_link_libraries(relu PRIVATE opsmith::plugin)
