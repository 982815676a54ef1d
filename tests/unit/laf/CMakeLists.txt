weir_unit_test(laf SOURCES test_laf.c LIBRARIES weir_filters weir_test_engine RANKS 3)
weir_unit_test(laf_dense SOURCES test_dense.c LIBRARIES weir_filters weir_test_engine RANKS 2 5)
