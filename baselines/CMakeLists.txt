opsmith_library(baselines PUBLIC opsmith_runner PRIVATE nlohmann_json::nlohmann_json)
