opsmith_tests(triage opsmith_triage)
