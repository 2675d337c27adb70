find_library(MPFR_LIBRARY mpfr REQUIRED)
opsmith_tests(numerics opsmith_numerics hwy::hwy ${MPFR_LIBRARY})
