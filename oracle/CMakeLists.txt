opsmith_library(oracle PUBLIC opsmith_ops)
