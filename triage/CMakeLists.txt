opsmith_library(triage PUBLIC opsmith_runner PRIVATE nlohmann_json::nlohmann_json)
