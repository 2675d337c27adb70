opsmith_library(cli PUBLIC opsmith_report PRIVATE CLI11::CLI11)
target_compile_definitions(opsmith_cli PRIVATE OPSMITH_VERSION="${PROJECT_VERSION}")
# Parsing arguments takes no time, and optimising the parser takes a great deal.
set_source_files_properties(command.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(opsmith main.cpp)
target_link_libraries(opsmith PRIVATE opsmith_cli)
