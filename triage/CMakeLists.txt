opsmith_library(triage PUBLIC opsmith_runner)
