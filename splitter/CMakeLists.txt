opsmith_library(splitter PUBLIC opsmith_runner PRIVATE nlohmann_json::nlohmann_json)
