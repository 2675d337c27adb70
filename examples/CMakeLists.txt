opsmith_tests(examples opsmith::opsmith)
