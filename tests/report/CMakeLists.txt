opsmith_tests(report opsmith_report nlohmann_json::nlohmann_json pugixml::pugixml)
