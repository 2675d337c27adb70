opsmith_embed(page.html summary.md repro.py)
opsmith_library(report PUBLIC opsmith_baselines opsmith_triage
                PRIVATE nlohmann_json::nlohmann_json pantor::inja pugixml::pugixml spdlog::spdlog)
