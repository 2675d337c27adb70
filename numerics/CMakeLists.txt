opsmith_embed(profiles/portable.json profiles/strict.json profiles/fast-math.json)
opsmith_library(numerics PUBLIC opsmith_graph
                PRIVATE hwy::hwy sleef::sleef nlohmann_json::nlohmann_json ${OpenBLAS_LIBRARIES})
target_include_directories(opsmith_numerics SYSTEM PRIVATE ${OpenBLAS_INCLUDE_DIRS})
