opsmith_library(fuzz PUBLIC opsmith_splitter)
