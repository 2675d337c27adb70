opsmith_embed(page.html repro.py)
opsmith_library(report PUBLIC opsmith_fuzz opsmith_splitter opsmith_triage
                PRIVATE nlohmann_json::nlohmann_json pantor::inja pugixml::pugixml spdlog::spdlog)
