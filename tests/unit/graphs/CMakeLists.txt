weir_unit_test(graphs SOURCES test_graphs.c LIBRARIES weir_filters RANKS 3)
