opsmith_tests(fuzz opsmith_fuzz)
