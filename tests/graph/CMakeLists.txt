opsmith_tests(graph opsmith_graph)
