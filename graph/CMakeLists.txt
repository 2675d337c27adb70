find_library(XXHASH_LIBRARY xxhash REQUIRED)
opsmith_library(graph PUBLIC fmt::fmt ${XXHASH_LIBRARY})
