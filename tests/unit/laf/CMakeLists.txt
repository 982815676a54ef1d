weir_unit_test(laf SOURCES test_laf.c LIBRARIES weir_filters weir_test_engine RANKS 3)
