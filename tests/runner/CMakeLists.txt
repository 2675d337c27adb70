opsmith_tests(runner opsmith_runner)
