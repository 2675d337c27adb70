add_library(opsmith_planting STATIC planting.cpp networks.cpp)
target_link_libraries(opsmith_planting PUBLIC opsmith_runner)

opsmith_tests(faults opsmith_planting)
