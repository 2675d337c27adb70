opsmith_library(baselines PUBLIC opsmith_fuzz PRIVATE nlohmann_json::nlohmann_json)
