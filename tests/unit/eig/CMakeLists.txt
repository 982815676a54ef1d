weir_unit_test(eig
  SOURCES suite.c problem.c solve.c test_spectra.c test_copies.c test_limits.c test_filter.c
  LIBRARIES weir_filters m
  RANKS 3)
