opsmith_library(fuzz PUBLIC opsmith_runner)
