opsmith_library(splitter PUBLIC opsmith_runner)
