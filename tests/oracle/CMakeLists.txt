opsmith_tests(oracle opsmith_oracle)
